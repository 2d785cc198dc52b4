"""The verification suite: one test for each claim, named by what it asserts."""

import pytest

from theorems import Verdict, built_in
from theorems.evidence import Finding
from theorems.expected import EXPECTED
from verification.verdict_table import row_of

pytestmark = pytest.mark.claims


@pytest.mark.parametrize("claim_id", built_in(), ids=lambda name: f"{name}-is-{EXPECTED[name]}")
def test_claim(claim_id, verification, request, record_property):
    claim = built_in()[claim_id]
    needs_coq = any(c.formal for c in built_in().with_premises([claim]))
    if needs_coq and EXPECTED[claim_id] is Verdict.PROVED:
        request.getfixturevalue("coq")
    result = verification.result(claim)
    record_property("claim", row_of(result))
    assert result.verdict is EXPECTED[claim_id], result
    assert not [item.summary for item in result.evidence if item.finding is Finding.FAILS]
    assert {item.finding for item in result.evidence if item.kind == "check"} <= {Finding.SUPPORTS}
    assert len(result.broken_steps) == len(claim.broken_steps)
    if result.verdict is Verdict.REFUTED:
        replays = [item.finding for item in result.evidence if item.kind == "witness"]
        assert set(replays) == {Finding.REFUTES}
        assert claim.false_if
        assert EXPECTED[claim.repair] in (Verdict.PROVED, Verdict.SUPPORTED)


def test_every_expected_verdict_belongs_to_a_claim():
    assert set(EXPECTED) == set(built_in())
