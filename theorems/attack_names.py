"""Attacks as claims name them, which is all that a proof can know of them."""

from dataclasses import dataclass

ANY_ATTACK = "any"
# After an attack's name, these say how a rate runs it: in l2, clipped to [0, 1], with a fresh mask
# for each query, and shown the mask alone.
L2, CLIP, FRESH, BLIND = "+l2", "+clip", "+fresh", "+blind"

# Each attack enters one of these as it is registered. The referee holds it to that.
ONE_QUERY = {"direct", "fgsm", "label-descent"}
BUDGETS: dict[str, int] = {}


@dataclass(frozen=True)
class AttackName:
    base: str
    norm: str = "linf"
    clip: bool = False
    fresh_masks: bool = False
    blind: bool = False

    @classmethod
    def read(cls, name: str) -> "AttackName":
        found, suffixes = set(), (L2, CLIP, FRESH, BLIND)
        # A user's own name may end like that too.
        while isinstance(name, str) and name.endswith(suffixes) and not _is_registered(name):
            name, plus, suffix = name.rpartition("+")
            found.add(plus + suffix)
        norm = "l2" if L2 in found else "linf"
        return cls(name, norm, CLIP in found, FRESH in found, BLIND in found)

    def __str__(self) -> str:
        chosen = {
            L2: self.norm == "l2",
            CLIP: self.clip,
            FRESH: self.fresh_masks,
            BLIND: self.blind,
        }
        return self.base + "".join(suffix for suffix, is_on in chosen.items() if is_on)

    @property
    def asks_once(self) -> bool:
        return self.base in ONE_QUERY or (self.base == ANY_ATTACK and not self.fresh_masks)


def register(name: str, budget: int | None) -> None:
    """An attack with no budget takes one step."""
    ONE_QUERY.discard(name)
    BUDGETS.pop(name, None)
    if budget is None:
        ONE_QUERY.add(name)
    else:
        BUDGETS[name] = budget


def _is_registered(name: str) -> bool:
    return name in ONE_QUERY or name in BUDGETS
