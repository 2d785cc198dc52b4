"""A model's weights, wherever a checkpoint has them and whatever wrappers renamed them."""

import reprlib
import warnings
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Mapping
from copy import deepcopy
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import InputError, unknown_name
from torch_impl.checkpoints.leftovers import is_normalisers, is_optimisers, is_score, left_over
from torch_impl.data.contents import listed

# What DataParallel, torch.compile, FSDP and activation checkpointing put in a key, at any depth.
_WRAPPERS = {"module", "_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module"}
_USUAL_PLACES = ("state_dict", "model_state_dict", "model")
_MOST_VALUES, _MOST_PLACES = 1_000_000, 32
TOP = "."
_PLAIN_FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)


class Weights(OrderedDict[str, Any]):
    """Tensors by their dotted path, with the versions of modules that `state_dict` notes."""

    _metadata: dict[str, Any]

    def __init__(self, *entries: Any) -> None:
        super().__init__(*entries)
        self._metadata = {}
        self.containers: dict[str, str] = {}  # the path of the dict that each came from
        self.plain_normalisers: list[str] = []  # kept as numbers, lists or arrays

    @classmethod
    def within(cls, stored: Any) -> "Weights":
        found, pending, seen = cls(), [("", stored, "")], 0
        while pending:
            path, value, container = pending.pop()
            if (seen := seen + 1 + len(path) // 256) > _MOST_VALUES:  # it may contain itself
                raise InputError(f"it has more than the limit of {_MOST_VALUES:,} values")
            if isinstance(value, Tensor) or path.endswith("_extra_state"):
                found[path], found.containers[path] = value, container
            elif is_normalisers(path) and not isinstance(value, Mapping | bool | str | None):
                found.plain_normalisers.append(path)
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
    place = None if place is None else str(place).rstrip(".") or TOP
    for prefix in names.places_in(stored, place):
        weights = _with_ties(_densified(names.taken_from(stored, prefix), own), model)
        tried[prefix or TOP] = weights, _misfit(model, own, weights)
    if place is not None and not tried:
        raise unknown_name("key", place, [name or TOP for name in names.places_in(stored)])
    fitting = {name: weights for name, (weights, misfit) in tried.items() if not misfit}
    if not fitting:
        name, (_, misfit) = next(iter(tried.items()))
        where = "" if name == TOP else f" (under {name!r})"
        raise InputError(f"it holds the weights of another model{where}: {misfit}")
    taken = place if place in fitting else _only(fitting)
    weights = fitting[taken]
    if place is None:
        _require_nothing_left(stored, taken, fitting)
    for name, value in weights.items():
        if isinstance(value, Tensor) and isinstance(own.get(name), Tensor):
            _require_same_values(model, weights, name, own[name])
    parameters = dict(model.named_parameters(remove_duplicate=False))
    for name, value in weights.items():
        if isinstance(value, Tensor) and not _is_sound(value, name in parameters):
            raise InputError(f"its {name} has entries that are not finite real numbers")
    for first, *others in _ties(model):
        for other in (n for n in others if n in weights and not weights[n].equal(weights[first])):
            raise InputError(f"its {first} and {other} differ, and the model ties them together")
    if _is_meta(own):
        for buffer in model.to_empty(device="cpu").buffers():
            buffer.zero_()  # an old file has no count of batches
    model.load_state_dict(weights)


def _densified(weights: Weights, own: Mapping[str, Any]) -> Weights:
    for name, value in weights.items():
        sparse = isinstance(value, Tensor) and value.layout != torch.strided
        if sparse and name in own and own[name].layout == torch.strided:
            # A wrong shape is reported later, and may be too large to build.
            fits = value.shape == own[name].shape
            weights[name] = value.to_dense() if fits else torch.empty(value.shape, device="meta")
    return weights


def _ties(model: nn.Module) -> list[list[str]]:
    """For each tensor of the model, its names."""
    names = defaultdict(list)
    for name, value in model.state_dict(keep_vars=True).items():
        if isinstance(value, Tensor):
            names[id(value)].append(name)
    return list(names.values())


def _with_ties(weights: Weights, model: nn.Module) -> Weights:
    """Safetensors stores a tied tensor under just one of its names."""
    for names in _ties(model):
        if stored := [weights[name] for name in names if name in weights]:
            weights.update({name: stored[0] for name in names if name not in weights})
    return weights


def _is_sound(value: Tensor, learned: bool) -> bool:
    if value.is_meta or (learned and value.is_complex()):
        return False
    if value.layout != torch.strided or not value.is_floating_point():
        return True
    value = value if value.dtype in _PLAIN_FLOATS else value.float()
    return bool(value.isfinite().all() if learned else not value.isnan().any())  # a buffer may be ∞


def _require_same_values(model: nn.Module, weights: Weights, name: str, own: Tensor) -> None:
    """`load_state_dict` converts types in silence."""
    value = weights[name]
    if value.dtype == own.dtype or value.is_complex() or value.is_meta:
        return
    if own.is_floating_point() and value.dtype not in (*_PLAIN_FLOATS, torch.bool):
        is_weight = name in dict(model.named_parameters()) or value.dtype.itemsize == 1
        if is_weight and not _converts_by_itself(model, weights, name):
            raise _coded(name, value)
    elif not torch.allclose(value.to(own.dtype).to(value.dtype), value, 0, 0, equal_nan=True):
        raise InputError(
            f"its {name} has the type {value.dtype}, and would be rounded to the model's "
            f"{own.dtype}; give a factory that builds the model in the stored type"
        )


def _converts_by_itself(model: nn.Module, weights: Weights, name: str) -> bool:
    """As one does whose own hook multiplies by a stored scale."""
    if _is_meta(model.state_dict()):
        return False
    try:
        (copy := deepcopy(model)).load_state_dict(weights)
    except RuntimeError:
        return False
    loaded = copy.state_dict()[name]
    return weights[name].is_quantized or not loaded.equal(weights[name].to(loaded))


def _coded(name: str, value: Tensor) -> InputError:
    return InputError(
        f"its {name} has the type {value.dtype}, as quantised weights do, which mean nothing "
        "without their scale; save them dequantised, or give a factory whose model takes that type"
    )


def _require_nothing_left(stored: Mapping[str, Any], taken: str, fitting: Iterable[str]) -> None:
    placed = [key for key in stored if any(_is_under(key, name) for name in fitting)]
    if left := left_over(stored, placed):
        raise InputError(
            f"the weights under {taken!r} fit, but the model has no place for {listed(left)}, "
            f"which may be part of what was saved; build that into the model, or leave it out "
            f"with --key {taken} (load_model's key=)"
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

    def places_in(self, stored: Mapping[str, Any], within: str | None = None) -> list[str]:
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
        ranked = dict.fromkeys([*(prefix for prefix, _ in votes.most_common()), "", *usual])
        if within is not None:
            ranked = {p: None for p in ranked if f"{p or TOP}.".startswith(f"{within}.")}
        return [p for rank, p in enumerate(ranked) if rank < _MOST_PLACES or p in ("", *usual)]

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
            # AveragedModel counts its averages, and a score may be put among the weights.
            is_extra = _words(key)[-1:] == ("n_averaged",) or (
                len(_words(key)) == len(start) + 1 and is_score(key, value)
            )
            name = renamed(key, self._keys)
            if name and (name in self._keys.values() or not is_extra):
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
        coded = (_coded(n, v) for n, v in weights.items() if getattr(v, "is_quantized", False))
        problems = problems or [" ".join(str(next(coded, cause)).split())]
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
    """Places that hold the same weights count as one, and an optimiser's moments as none."""
    fitting = {name: w for name, w in fitting.items() if not is_optimisers(name)} or fitting
    distinct: dict[str, Weights] = {}
    for name, weights in fitting.items():
        if not any(_same(weights, other) for other in distinct.values()):
            distinct[name] = weights
    if len(distinct) == 1:
        return distinct.popitem()[0]
    raise InputError(
        f"the weights under {listed(map(repr, distinct))} each fit the model; "
        "choose with --key, or load_model's key="
    )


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
