"""Whether what a checkpoint holds beside the weights may be part of the model."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from torch import Tensor

_OPTIMISER = re.compile(r"opt|optim\w*|adam\w*|sgd|momentum|moments?|exp|grads?|gradients?")
_BOOKKEEPING = re.compile(
    r"sched\w*|amp|lr|rng|random|seed|epochs?|steps?|iter\w*|callbacks?|loops?|history|logs?"
    r"|loss\w*|criterion|acc|accs|accuracy|accuracies|top[15k]|scores?|metrics?|errors?|confusion"
)
_NORMALISER = re.compile(r"means?|stds?|stdev|stddev|mu|sigma|normali[sz]\w+|whiten\w*")


def _mentions(pattern: re.Pattern[str], key: str) -> bool:
    return any(pattern.fullmatch(word) for word in re.findall(r"[a-z]+\d*", key.lower()))


def is_optimisers(key: str) -> bool:
    return _mentions(_OPTIMISER, key)


def is_bookkeeping(key: str) -> bool:
    return is_optimisers(key) or _mentions(_BOOKKEEPING, key)


def is_normalisers(key: str) -> bool:
    return _mentions(_NORMALISER, key) and not is_bookkeeping(key)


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

    found = (key for key in stored if key not in taken and not is_bookkeeping(key))
    return [
        *(key for key in found if may_be_a_weight(key, stored[key])),
        *getattr(stored, "plain_normalisers", ()),
    ]
