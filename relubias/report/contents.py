"""The order in which the front page presents a run's claims."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from theorems.claims import Claim
from theorems.ledger import OWN_TOPIC, built_in, by_topic

# What each of the paper's theorems says, for a reader who knows no notation yet.
THEOREMS = {
    "theorem-2.1": "For any classes that are disjoint open sets, some network's bias part labels "
    "them correctly, except on a volume as small as one likes.",
    "theorem-4.1": "Under a large enough mask from M(λ), the direct attack succeeds exactly as "
    "often as chance.",
    "theorem-4.2": "With two classes and a large enough mask from M(λ), FGSM succeeds exactly as "
    "often as chance.",
    "theorem-4.3": "Under a large enough mask from M(λ), FGSM succeeds at most m − 1 times as "
    "often as chance, plus a term that vanishes as λ grows.",
    "theorem-4.4": "Under a mask from U(λ), the direct attack in several steps beats chance by at "
    "most a term that vanishes as λ grows.",
    "theorem-4.5": "With two classes and a mask from U(λ), FGSM beats chance by at most a factor "
    "that tends to 1 as λ grows.",
    "theorem-4.6": "Under a large enough mask from U(λ), FGSM succeeds at most m − 1 times as "
    "often as chance, plus terms that vanish as λ grows.",
}


@dataclass(frozen=True)
class Section:
    """A featured claim gets a box and a small figure, and any other a line."""

    title: str
    claims: Sequence[Claim]
    featured: bool

    @property
    def anchor(self) -> str:
        """With a colon, which no claim's id has."""
        return "topic:" + re.sub(r"\W+", "-", self.title.lower())


def contents(claims: Sequence[Claim]) -> list[Section]:
    """The paper's theorems, then the user's own claims, then the others by topic."""
    present = {claim.id: claim for claim in claims}
    theorems = [present[name] for name in THEOREMS if name in present]
    others = [present[name] for name in built_in() if name in present and name not in THEOREMS]
    own = [claim for claim in claims if claim.id not in built_in()]
    sections = [
        Section("The paper's theorems", theorems, featured=True),
        Section(OWN_TOPIC, own, featured=True),
        *(Section(topic, members, featured=False) for topic, members in by_topic(others).items()),
    ]
    return [section for section in sections if section.claims]
