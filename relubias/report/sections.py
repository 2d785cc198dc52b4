"""The order in which the front page presents a run's claims."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from theorems.claims import Claim
from theorems.ledger import OWN_TOPIC, built_in, by_topic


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
    ours = [present[name] for name in built_in() if name in present]
    theorems = sorted((c for c in ours if c.gist), key=lambda claim: claim.id)
    others = [claim for claim in ours if not claim.gist]
    own = [claim for claim in claims if claim.id not in built_in()]
    sections = [
        Section("The paper's theorems", theorems, featured=True),
        Section(OWN_TOPIC, own, featured=True),
        *(Section(topic, members, featured=False) for topic, members in by_topic(others).items()),
    ]
    return [section for section in sections if section.claims]
