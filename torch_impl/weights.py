"""A model's weights, wherever a checkpoint has them and whatever wrappers renamed them."""

import reprlib
import warnings
from collections import Counter, OrderedDict
from collections.abc import Iterable, Mapping
from copy import deepcopy
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import InputError, RelubiasWarning, unknown_name

# What DataParallel, torch.compile, FSDP and activation checkpointing put in a key, at any depth.
_WRAPPERS = {"module", "_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module"}
# The first of these that a file has is its model, even if other weights in it would fit.
_USUAL_PLACES = ("state_dict", "model_state_dict", "model")
_MOST_VALUES, _MOST_PLACES = 1_000_000, 32
TOP = "."


class Weights(OrderedDict[str, Any]):
    """Tensors by their dotted path, with the versions of modules that `state_dict` notes."""

    _metadata: dict[str, Any]

    def __init__(self, *entries: Any) -> None:
        super().__init__(*entries)
        self._metadata = {}
        self.containers: dict[str, str] = {}  # the path of the dict that each came from

    @classmethod
    def within(cls, stored: Any) -> "Weights":
        found, pending, seen = cls(), [("", stored, "")], 0
        while pending:
            path, value, container = pending.pop()
            if (seen := seen + 1 + len(path) // 256) > _MOST_VALUES:  # it may contain itself
                raise InputError(f"it has more than the limit of {_MOST_VALUES:,} values")
            if isinstance(value, Tensor) or path.endswith("_extra_state"):
                found[path], found.containers[path] = value, container
            elif isinstance(value, Mapping | list | tuple):
                parts = value.items() if isinstance(value, Mapping) else enumerate(value)
                pending += [(_joined(path, key), part, path) for key, part in parts][::-1]
                if isinstance(versions := getattr(value, "_metadata", None), Mapping):
                    found._metadata |= {_joined(path, k): v for k, v in versions.items()}
        if not found.keys() - {""}:
            raise InputError(f"it holds no state_dict of torch tensors, but {reprlib.repr(stored)}")
        return found


def fill(model: nn.Module, stored: Mapping[str, Any], place: str | None = None) -> None:
    """From the one `place` in `stored` that `load_state_dict` accepts. Else nothing changes."""
    own = model.state_dict()
    names, tried = _Names(own), {}
    for prefix in names.places_in(stored):
        weights = names.taken_from(stored, prefix)
        tried[prefix or TOP] = weights, _misfit(model, own, weights)
    fitting = {name: weights for name, (weights, misfit) in tried.items() if not misfit}
    if place is not None:
        place = str(place)
        chosen = [name for name in tried if f"{name}.".startswith(f"{place.rstrip('.')}.")]
        if not chosen:
            raise unknown_name("key", place, fitting or tried)
        tried = {name: tried[name] for name in chosen}
        fitting = {name: fitting[name] for name in chosen if name in fitting}
    if not fitting:
        name, (_, misfit) = next(iter(tried.items()))
        where = "" if name == TOP else f" (under {name!r})"
        raise InputError(f"it holds the weights of another model{where}: {misfit}")
    taken = place if place in fitting else _only(fitting)
    weights = fitting[taken]
    if place is None:
        _warn_of_what_is_left(stored, taken, fitting)
    for name, value in weights.items():
        if isinstance(value, Tensor) and value.isnan().any():
            raise InputError(f"its {name} has entries that are not finite real numbers")
    for name, _ in model.named_parameters():  # a buffer may well hold an infinity
        if name in weights and (
            weights[name].is_complex() or not weights[name].float().isfinite().all()
        ):
            raise InputError(f"its {name} has entries that are not finite real numbers")
    _warn_of_integers(model, weights)
    if _is_meta(own):
        for buffer in model.to_empty(device="cpu").buffers():
            buffer.zero_()  # an old file has no count of batches
    model.load_state_dict(weights)


def _warn_of_integers(model: nn.Module, weights: Weights) -> None:
    for name, own in model.named_parameters():
        if name in weights and own.is_floating_point() and not weights[name].is_floating_point():
            warnings.warn(
                f"the stored {name} has the type {weights[name].dtype}, and is taken at face "
                "value; if it was quantised, multiply it by its scale first",
                RelubiasWarning,
                stacklevel=1,
            )
            return


def _warn_of_what_is_left(stored: Mapping[str, Any], taken: str, fitting: Iterable[str]) -> None:
    """It may be a normalisation or a head, without which the model is another function."""
    containers = getattr(stored, "containers", {})
    homes = {containers.get(key) for key in stored if _is_under(key, taken)}
    left = [
        key
        for key in stored
        if not any(_is_under(key, name) for name in fitting)
        and (containers.get(key) in homes or _words(key)[0] in _USUAL_PLACES)
    ]
    if left:
        more = f" and {len(left) - 3} more" * (len(left) > 3)
        warnings.warn(
            f"the weights under {taken!r} are loaded, and the model has no place for "
            f"{', '.join(left[:3])}{more}; if that is right, give --key {taken}",
            RelubiasWarning,
            stacklevel=1,
        )


def _is_under(key: str, place: str) -> bool:
    return place == TOP or key.startswith(f"{place}.")


class _Names:
    """A model's keys, without wrappers' words, and without a prefix that they all share."""

    def __init__(self, own: Mapping[str, Any]) -> None:
        bare = {_bare(key): key for key in own}
        self._strip = _bare if len(bare) == len(own) else _words
        paths = {self._strip(key): key for key in own}
        levels = zip(*(path[:-1] for path in paths), strict=False)
        shared = len([*takewhile(lambda words: len(set(words)) == 1, levels)])
        self._keys = {path[shared:]: key for path, key in paths.items()}
        self._modules = {path[:-1]: key.rpartition(".")[0] for path, key in self._keys.items()}
        self._root = next(iter(paths), ())[:shared]

    def places_in(self, stored: Mapping[str, Any]) -> list[str]:
        """Prefixes of keys, from those under which most of the model's own are found."""
        votes: Counter[str] = Counter()
        for key in stored:
            words = _words(key)
            for cut in range(len(words)):  # before any wrapper's word, so that its kin match too
                after_wrapper = cut and self._strip(words[cut - 1 : cut]) == ()
                if not after_wrapper and self._strip(words[cut:]) in self._keys:
                    votes[".".join(words[:cut])] += 1
        # A model's own hooks may rename what it loads, so that no key matches beforehand.
        containers = [key.partition(".")[0] for key in stored if "." in key]
        usual = [name for name in _USUAL_PLACES if name in containers]
        best = [prefix for prefix, _ in votes.most_common(_MOST_PLACES)]
        return list(dict.fromkeys([*best, "", *usual]))

    def taken_from(self, stored: Mapping[str, Any], prefix: str) -> Weights:
        start, found = _words(prefix), Weights()

        def renamed(key: str, known: Mapping[tuple[str, ...], str]) -> str | None:
            if (words := _words(key))[: len(start)] != start:
                return None
            rest = self._strip(words[len(start) :])
            module = self._modules.get(rest[:-1])
            return known.get(rest) or ".".join(
                (*self._root, *rest) if module is None else filter(None, (module, *rest[-1:]))
            )

        for key, value in stored.items():
            counts_averages = _words(key)[-1:] == ("n_averaged",)  # as AveragedModel does
            if (name := renamed(key, self._keys)) and (
                name in self._keys.values() if counts_averages else True
            ):
                found[key if name in found else name] = value  # a twin must not hide the first
        for key, version in getattr(stored, "_metadata", {}).items():
            if (name := renamed(key, self._modules)) is not None:
                found._metadata[name] = version
        return found


def _misfit(model: nn.Module, own: Mapping[str, Any], weights: Weights) -> str:
    """Why `load_state_dict` refuses them, or "". It is tried on a copy that has no memory."""
    problems = [
        f"its {name} has the shape {tuple(weights[name].shape)}, not {tuple(tensor.shape)}"
        for name, tensor in own.items()
        if isinstance(tensor, Tensor) and isinstance(weights.get(name), Tensor)
        if not nn.parameter.is_lazy(tensor) and weights[name].shape != tensor.shape
    ]
    try:
        with warnings.catch_warnings(action="ignore"):  # that copying to such tensors does nothing
            missing, unexpected = _hollow(model).load_state_dict(weights, strict=False)
    except Exception as cause:
        problems = problems or [" ".join(str(cause).split())]
    else:
        problems = [f"it lacks {name}" for name in missing]
        problems += [f"the model has no {name}" for name in unexpected]
    more = f", and {len(problems) - 1} more differences" if problems[1:] else ""
    return f"{problems[0]}{more}" if problems else ""


def _hollow(model: nn.Module) -> nn.Module:
    """A copy whose tensors are on no device."""
    copies: dict[int, Any] = {}
    for module in model.modules():
        for tensor in (*module.parameters(False), *module.buffers(False), *vars(module).values()):
            if isinstance(tensor, Tensor) and not nn.parameter.is_lazy(tensor):
                empty = torch.empty_like(tensor.detach(), device="meta")
                learned = isinstance(tensor, nn.Parameter)
                copies[id(tensor)] = nn.Parameter(empty, False) if learned else empty
    return deepcopy(model, copies)


def _only(fitting: dict[str, Weights]) -> str:
    """Places that hold the same weights count as one."""
    distinct: dict[str, Weights] = {}
    for name, weights in fitting.items():
        if not any(_same(weights, other) for other in distinct.values()):
            distinct[name] = weights
    if len(distinct) == 1:
        return distinct.popitem()[0]
    both = f"the weights under {' and '.join(map(repr, distinct))} each fit the model"
    advice = "choose with --key, or load_model's key="
    for usual in _USUAL_PLACES:
        if len(under := [n for n in distinct if _bare(n)[:1] == (usual,)]) == 1:
            message = f"{both}, and {under[0]!r} is taken; {advice}"
            warnings.warn(message, RelubiasWarning, stacklevel=1)
            return under[0]
    raise InputError(f"{both}; {advice}")


def _same(ours: Weights, theirs: Weights) -> bool:
    return ours.keys() == theirs.keys() and all(
        value is theirs[name] or not isinstance(value, Tensor) or value.equal(theirs[name])
        for name, value in ours.items()
    )


def _is_meta(own: Mapping[str, Any]) -> bool:
    return any(isinstance(value, Tensor) and value.is_meta for value in own.values())


def _words(key: str | tuple[str, ...]) -> tuple[str, ...]:
    return key if isinstance(key, tuple) else tuple(key.split(".")) if key else ()


def _bare(key: str | tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word for word in _words(key) if word not in _WRAPPERS)


def _joined(path: str, key: object) -> str:
    return ".".join(filter(None, (path, str(key))))
