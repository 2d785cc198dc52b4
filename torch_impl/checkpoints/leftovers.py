"""Whether what a checkpoint holds beside the weights may be part of the model."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from torch import Tensor

_FOR_TRAINING = re.compile(r"opt|optim|optimi[sz]ers?\d*|adamw?|sgd|criterion|schedulers?")
_BOOKKEEPING = re.compile(
    r"amp|lr|rng|random|seed|epochs?|steps?|iter\w*|callbacks?|loops?|history"
    r"|loss\w*|acc|accs|accuracy|accuracies|top[15k]|scores?|metrics?|errors?|confusion"
)
_STATISTIC = re.compile(r"means?|stds?|stdev|stddev|mu|sigma")
_OF_THE_INPUT = re.compile(r"pixels?|images?|img|data|dataset|inputs?|x|norm|channels?|train|rgb")
_NORMALISER = re.compile(r"normali[sz]\w+|whiten\w*")


def _words(key: str) -> list[str]:
    return re.findall(r"[a-z]+\d*", key.lower())


def is_optimisers(key: str) -> bool:
    return any(map(_FOR_TRAINING.fullmatch, _words(key)))


def is_score(key: str, value: Any) -> bool:
    """One number, under a name that says so."""
    is_number = isinstance(value, Tensor) and value.numel() == 1
    return is_number and any(map(_BOOKKEEPING.fullmatch, _words(key.rpartition(".")[2])))


def is_normalisers(key: str) -> bool:
    """As `pixel_mean` is, and `mean_iou` or `history.mean` is not."""
    words = _words(key.rpartition(".")[2])
    of_the_input = all(_STATISTIC.fullmatch(w) or _OF_THE_INPUT.fullmatch(w) for w in words)
    named = any(map(_STATISTIC.fullmatch, words)) and of_the_input
    return (named or any(map(_NORMALISER.fullmatch, words))) and not _is_bookkeeping(key)


def _is_bookkeeping(key: str) -> bool:
    is_a_layers = _words(key)[-1:] in (["weight"], ["bias"])
    return is_optimisers(key) or (any(map(_BOOKKEEPING.fullmatch, _words(key))) and not is_a_layers)


def left_over(stored: Mapping[str, Any], taken: Iterable[str]) -> list[str]:
    """The keys that may be a normalisation or a head, without which the model is another one.

    Outside the dict that holds the weights, a single number is a score and integers are counts.
    """
    taken, containers = set(taken), getattr(stored, "containers", {})
    homes = {containers.get(key) for key in taken}

    def may_be_a_weight(key: str, value: Any) -> bool:
        if is_normalisers(key) or containers.get(key) in homes:
            return True
        return isinstance(value, Tensor) and value.is_floating_point() and value.numel() > 1

    found = (key for key in stored if key not in taken and not _is_bookkeeping(key))
    return [
        *(key for key in found if may_be_a_weight(key, stored[key])),
        *getattr(stored, "plain_normalisers", ()),
    ]
