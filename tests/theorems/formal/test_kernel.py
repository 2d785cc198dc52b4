"""What Coq's kernel accepts, and what it must not."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import pytest
from sympy import And, Eq, Ge, Le, Lt, Symbol, log

from theorems import Claim, Clause, Coq, InputError, built_in
from theorems.formal import building, kernel
from theorems.formal.coq_evidence import formal_evidence
from theorems.formal.kernel import Goal, check
from theorems.formal.statements import statement
from theorems.formal.terms import in_order, term
from theorems.probability.variables import read
from theorems.symbols import C, G, epsilon, lam, m, mu, n, rate

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coq")]

LEDGER = built_in()
PROVED = [claim for claim in LEDGER.values() if claim.formal and not claim.formal.refutes]
x = Symbol("x", real=True)
HEADER = "From Coq Require Import Reals Psatz.\nOpen Scope R_scope.\n"
SQUARE = "Theorem square : forall x : R, x ^ 2 >= 0.\n"
SOUND = SQUARE + "Proof. intros; nra. Qed.\n"


def answers(*claims):
    found = formal_evidence(claims)
    return [(found[claim].status, found[claim].reason) for claim in claims]


@pytest.fixture
def mine(tmp_path):
    """A claim that is proved in a file with this text."""

    def make(text, name="mine.v", **changes):
        (tmp_path / name).write_text(HEADER + text, encoding="utf-8")
        fields = {
            "id": "t",
            "conclusion": Ge(x**2, 0, evaluate=False),
            "formal": Coq("square", tmp_path / name),
        }
        return Claim(**fields | changes)

    return make


@pytest.fixture
def forgetful(monkeypatch):
    """As in a new process, which has only the cache on disk."""

    def forget():
        monkeypatch.setattr(kernel, "_ANSWERS", {})
        monkeypatch.setattr(building, "_BUILT_HERE", {})
        monkeypatch.setattr(building, "_INSTALLATIONS", {})

    forget()
    return forget


def example_of(claim):
    """Values meet the premises, and each bound on a rate or a probability then says something."""
    stated = statement(claim)
    informative = in_order(
        f"{term(c.rhs)} > 0" if isinstance(c, Ge) else f"{term(read(c.rhs))} < 1"
        for c in And.make_args(claim.conclusion)
        if (isinstance(c, Ge | Le | Lt) and c.rhs != 0) or c.args[0] == rate
    )
    return stated.binders, stated.definitions, [*stated.premises, *informative]


def test_every_theorem_has_an_example_at_which_its_bound_says_something():
    goals = []
    assuming = [claim for claim in PROVED if statement(claim).premises]
    for claim in assuming:
        binders, definitions, facts = example_of(claim)
        example = f"exists {binders}, {' '.join(definitions)} " + " /\\ ".join(facts)
        goals.append(Goal(example, f"{claim.formal.theorem}_applies"))
    answers = check(goals)
    assert len(answers) == len(assuming) > 0
    assert {goal.theorem: r.reason for goal, r in answers.items() if r.status != "accepted"} == {}


def test_the_development_uses_no_tactic_that_depends_on_floats_or_on_time():
    for file in building.PROOFS.glob("*.v"):
        text = re.sub(r"\(\*.*?\*\)", "", file.read_text(encoding="utf-8"), flags=re.S)
        assert not re.search(
            r"From Interval|Require.*Interval|\b(interval|[Tt]imeout)\b *[.;\d]", text
        )


THEOREM = LEDGER["theorem-4.5"]
ALTERED = {
    "law": {"law": "M"},
    "attack": {"attack": "direct"},
    "bound": {"bound": THEOREM.bound.subs(mu, mu / 2)},
    "hypothesis dropped": {"hypotheses": {"small": G < mu / 2}},
    "hypothesis weakened": {"hypotheses": {"small": G < mu, "two": Eq(m, 2)}},
    "clause": {"clauses": [replace(THEOREM.clauses[0], bound=(1 + epsilon / 2) * C)]},
    "clause's hypothesis": {"clauses": [replace(THEOREM.clauses[0], hypotheses={"h": lam > n})]},
    "clause added": {"clauses": [*THEOREM.clauses, Clause(name="more", hypotheses={}, bound=C)]},
    "equality": {"uniform": True},
    "another theorem": {"formal": Coq("theorem_4_2")},
}


@pytest.mark.parametrize("change", ALTERED)
def test_an_altered_claim_loses_its_proof_whatever_its_id(change):
    refusal = ("refused", "its statement is not that of this claim")
    assert answers(replace(THEOREM, **ALTERED[change])) == [refusal]


def test_one_refusal_leaves_the_other_proofs_and_a_new_id_changes_nothing():
    halved = replace(LEDGER["gap-lemma"], hypotheses={})
    found = answers(replace(THEOREM, id="renamed", title="Mine"), halved)
    assert [status for status, _ in found] == ["accepted", "refused"]


def test_a_refutation_is_of_the_printed_claim_alone():
    true_one = replace(LEDGER["theorem-4.1-binary"], formal=LEDGER["theorem-4.1"].formal)
    assert answers(true_one)[0][0] == "refused"


def test_a_users_file_may_have_any_name_and_require_its_neighbours(mine, tmp_path):
    (tmp_path / "helper.v").write_bytes(f"(* é *)\n{HEADER}{SOUND}".encode("utf-16"))
    (tmp_path / "unrelated.v").write_text("Axiom anything : False. This does not even parse.")
    claim = mine("Require helper.\nDefinition square := helper.square.\n", "my proof-2.v")
    assert answers(claim) == [("accepted", "")]


CHEATS = {
    "admitted": (SQUARE + "Admitted.", "mine.square"),
    "a new axiom": ("Axiom no : False.\n" + SQUARE + "Proof. elim no. Qed.", "mine.no"),
    "an unused axiom": ("Local Axiom no : False.\n" + SOUND, "admits mine.no"),
    "an unused admitted lemma": ("Lemma no : False. Admitted.\n" + SOUND, "admits mine.no"),
    "an axiom under an allowed name": (
        "Module Classical_Prop. Axiom classic : False. End Classical_Prop.\n"
        f"{SQUARE}Proof. elim Classical_Prop.classic. Qed.",
        "mine.Classical_Prop.classic",
    ),
    "a fifth axiom of the library": (
        "From Coq Require ProofIrrelevance.\n"
        f"{SQUARE}Proof. destruct (ProofIrrelevance.proof_irrelevance True I I); intros; nra. Qed.",
        "proof_irrelevance",
    ),
    "no guard check": (
        "Unset Guard Checking. Fixpoint no (n : nat) : False := no n. Set Guard Checking.\n"
        + SOUND,
        "switched off for mine.no",
    ),
    "no positivity check": (
        "#[bypass_check(positivity)] Inductive no := make : (no -> False) -> no.\n" + SOUND,
        "switched off for mine.no",
    ),
    "no universe check": (
        "Unset Universe Checking. Definition no := Type. Set Universe Checking.\n" + SOUND,
        "switched off for mine.no",
    ),
    "a notation that changes the statement": (
        'Notation "a >= b" := (a = a) : R_scope.\n' + SQUARE + "Proof. reflexivity. Qed.",
        "statement is not that of this claim",
    ),
    "a hypothesis of a section": (
        f"Section S. Hypothesis no : False.\n{SQUARE}Proof. elim no. Qed. End S.",
        "statement is not that of this claim",
    ),
    "a failing tactic": (SQUARE + "Proof.\nreflexivity. Qed.", "mine.v, line 5: "),
    "no such theorem": ("Definition other := I.", "square was not found"),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_only_a_whole_proof_from_the_four_axioms_is_accepted(cheat, mine):
    text, cause = CHEATS[cheat]
    ((status, reason),) = answers(mine(text))
    assert status == "refused"
    assert cause in reason


def test_an_admission_in_one_of_the_toolkits_own_files_is_refused(tmp_path, monkeypatch):
    shutil.copytree(building.PROOFS, tmp_path / "coq")
    with open(tmp_path / "coq" / "Lemma_4_2.v", "a", encoding="utf-8") as file:
        file.write("Lemma unused : False. Admitted.\n")
    monkeypatch.setattr(building, "PROOFS", tmp_path / "coq")
    spoilt, sound = answers(LEDGER["lemma-4.2-repaired"], LEDGER["lemma-4.1-repaired"])
    assert spoilt == (
        "refused",
        "a file that it rests on assumes or admits Relubias.Lemma_4_2.unused",
    )
    assert sound == ("accepted", "")


def test_what_coq_proves_only_by_its_conventions_is_refused(mine):
    """In Coq, the logarithm of a negative number is a number."""
    proof = "Theorem square : forall x, ln x ^ 2 >= 0. Proof. intros; nra. Qed."
    assert "undefined" in answers(mine(proof, conclusion=Ge(log(x) ** 2, 0, evaluate=False)))[0][1]
    empty = mine("", hypotheses={"large": x > 1, "small": x < 0})
    assert answers(empty) == [("refused", "the hypotheses contradict each other")]


def test_a_file_that_does_not_finish_is_stopped(mine, monkeypatch):
    monkeypatch.setenv("RELUBIAS_COQ_SECONDS", "2")
    ((status, reason),) = answers(mine("Goal True. do 1000000 do 1000000 idtac. Abort.\n" + SOUND))
    assert status == "refused"
    assert "mine.v: coqc was stopped after 2 s" in reason


def test_an_interruption_stops_coq_too(mine, monkeypatch):
    monkeypatch.setenv("RELUBIAS_COQ_SECONDS", "1000000")
    claim, started = mine("Goal True. do 1000000 do 1000000 idtac. Abort."), threading.Event()

    def interrupted():
        started.wait()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        formal_evidence([claim], lambda step: "mine" in step and started.set(), interrupted)


def test_a_missing_file_or_theorem_is_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"there is no Coq file .*absent\.v"):
        answers(replace(THEOREM, formal=Coq("a", tmp_path / "absent.v")))
    with pytest.raises(InputError, match="did you mean 'theorem_4_5'"):
        answers(replace(THEOREM, formal=Coq("theorem_4_5_")))


def built(goal):
    steps = []
    assert check([goal], steps.append)[goal].status == "accepted"
    return [step.removeprefix("building ") for step in steps if step.startswith("building")]


SMALL = Goal("forall n, (0 < n)%nat -> seq 0 n <> []", "small")


@pytest.fixture
def small(tmp_path, monkeypatch):
    """A goal that needs three of the toolkit's files, and an empty cache."""
    monkeypatch.setenv("RELUBIAS_CACHE", str(tmp_path / "cache"))
    file = tmp_path / "mine.v"
    file.write_text("From Relubias Require Import Argmax. Definition small := range_nonempty.")
    return replace(SMALL, file=file)


def test_only_what_is_needed_and_has_changed_or_is_damaged_is_built(small, forgetful, tmp_path):
    before = set(building.PROOFS.iterdir())
    assert built(small) == ["Spec.v", "Sums.v", "Argmax.v", "mine.v"]
    assert set(building.PROOFS.iterdir()) == before
    oldest = min((tmp_path / "cache" / "coq").iterdir(), key=lambda entry: entry.stat().st_mtime_ns)
    oldest.write_bytes(oldest.read_bytes()[:1000])
    forgetful()
    assert built(small) == ["Spec.v", "Sums.v"]
    small.file.write_text(small.file.read_text() + " (* changed *)")
    assert built(small) == ["mine.v"]


def test_entries_of_the_cache_that_changed_places_are_built_again(small, forgetful, tmp_path):
    built(small)
    entries = sorted((tmp_path / "cache" / "coq").iterdir())
    contents = [entry.read_bytes() for entry in entries]
    assert len(entries) == 3  # and none is for Spec.v
    for entry, content in zip(entries, contents[1:] + contents[:1], strict=True):
        entry.write_bytes(content)
    forgetful()
    assert built(small) == ["Spec.v", "Sums.v", "Argmax.v", "mine.v"]


def test_two_runs_at_once_and_a_kill_leave_a_cache_that_works(small, forgetful, tmp_path):
    program = (
        "from pathlib import Path; from theorems.formal.kernel import Goal, check\n"
        f"goal = Goal({small.statement!r}, 'small', Path({str(small.file)!r}))\n"
        "print(check([goal])[goal].status)"
    )
    options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    options["env"] = os.environ | {"TMPDIR": str(tmp_path)}
    killed, *others = (
        subprocess.Popen([sys.executable, "-c", program], **options) for _ in range(3)
    )
    while not list(tmp_path.glob("cache/coq/*.vo")) and killed.poll() is None:
        time.sleep(0.05)
    os.killpg(killed.pid, signal.SIGKILL)
    assert [run.communicate()[0] for run in (killed, *others)] == ["", "accepted\n", "accepted\n"]
    assert built(small) == ["Spec.v"]


def test_a_cache_that_cannot_be_written_only_costs_time(mine, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("RELUBIAS_CACHE", str(tmp_path / "file"))
    assert answers(mine(SOUND)) == [("accepted", "")]
