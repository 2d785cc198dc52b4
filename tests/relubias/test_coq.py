"""What a user sees of Coq: with it, without it, and with one that does not work."""

import errno
import os
import runpy
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from theorems.formal import kernel
from theorems.formal.coq_evidence import formal_evidence
from theorems.ledger import Ledger, built_in

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
QUICK = "lemma-4.2-repaired"
MINE = """from sympy import Symbol, exp
from theorems import Claim, Coq
t = Symbol("t", real=True)
MINE = Claim(id="mine", conclusion=exp(t) >= 1 + t, formal=Coq("tangent", file="mine.v"))
"""


def programs(folder, **scripts):
    folder.mkdir(exist_ok=True)
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return str(folder)


@pytest.mark.usefixtures("coq")
def test_the_checker_and_the_formal_statement_are_shown_everywhere(relubias):
    stated = "p_apart >= product K"
    outcome = relubias("verify", QUICK, "--json")
    (claim,) = outcome.json["claims"]
    assert (outcome.status, claim["verdict"], claim["checked_by"]) == (0, "proved", ["coq"])
    assert stated in claim["formal"]["statement"]
    pages = "".join(page.read_text(encoding="utf-8") for page in Path("report").rglob("*.html"))
    assert stated.replace(">", "&gt;") in pages
    assert f"{QUICK} proved coq" in " ".join(relubias("verify", QUICK).out.split())
    assert stated in relubias("show", QUICK).out
    assert stated in relubias("show", QUICK, "--latex").out


@pytest.mark.usefixtures("coq")
def test_a_refutation_is_replayed_exactly_and_checked_in_coq(verification):
    for claim_id in ("theorem-4.1", "theorem-4.4"):
        assert verification.result(built_in()[claim_id]).checked_by == ["coq", "exact"]


FAILING = 'echo "Error: The reference lra was not found."; exit 1'
PROBE_ONLY = f'case "$*" in *Probe.v) echo built >Probe.vo;; *) {FAILING};; esac'


@pytest.mark.parametrize(
    ("coqc", "cause"),
    [
        (None, "coqc was not found; `apt-get install"),
        (FAILING, "cannot load Coquelicot"),
        (PROBE_ONLY, "this Coq cannot build the proofs"),
        ("kill -9 $$", "coqc ended with status -9"),
    ],
    ids=["none", "no Coquelicot", "another version", "killed"],
)
def test_without_a_working_coq_one_line_says_why(coqc, cause, relubias, tmp_path, monkeypatch):
    scripts = {"coqc": coqc, "coqdep": "", "coqchk": ""} if coqc else {}
    monkeypatch.setenv("PATH", programs(tmp_path / "bin", **scripts))
    outcome = relubias("verify", QUICK, "gap-lemma", "--json")
    found = [(c["verdict"], c["checked_by"]) for c in outcome.json["claims"]]
    assert (outcome.status, found) == (0, [("supported", [])] * 2)
    assert outcome.err.count(cause) == 1
    assert "refused" not in outcome.out


def test_a_coq_that_is_replaced_is_asked_again(relubias, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", programs(tmp_path / "bin", coqc=PROBE_ONLY, coqdep="", coqchk=""))
    assert "this Coq cannot build the proofs" in relubias("verify", QUICK).out
    programs(tmp_path / "bin", coqc=FAILING)
    assert "cannot load Coquelicot" in relubias("verify", QUICK).out


@pytest.mark.usefixtures("coq")
def test_a_built_in_claim_that_coq_refuses_fails_the_run(relubias, monkeypatch):
    lemma = built_in()[QUICK]
    altered = replace(lemma, formal=built_in()["gap-lemma"].formal)
    ledger = Ledger(altered if claim is lemma else claim for claim in built_in().values())
    monkeypatch.setattr("relubias.verification.claim_files.built_in", lambda: ledger)
    outcome = relubias("verify", QUICK)
    assert outcome.status == 1
    assert "its statement is not that of this claim" in " ".join(outcome.out.split())


@pytest.mark.usefixtures("coq")
def test_a_user_proves_the_printed_file_from_another_folder(relubias, monkeypatch):
    monkeypatch.setattr(kernel, "_ANSWERS", {})
    Path("work").mkdir()
    Path("work/claims.py").write_text(MINE)
    claims = ("--claims", "work/claims.py")
    template = relubias("show", "mine", *claims, "--coq").out

    def verified(ending):
        Path("work/mine.v").write_text(template.replace("Admitted.", ending))
        (claim,) = relubias("verify", *claims, "--json").json["claims"]
        return claim["checked_by"], next(e for e in claim["evidence"] if e["kind"] == "formal")

    assert "admits mine.tangent" in verified("Admitted.")[1]["reason"]
    line = template.splitlines().index("  intros.") + 2
    assert f"mine.v, line {line}: " in verified("reflexivity. Qed.")[1]["reason"]
    assert "coq" in verified("apply Rle_ge, exp_ineq1_le. Qed.")[0]


def test_a_claim_with_no_form_in_coq_gets_no_file(relubias):
    relubias("show", "algorithm-1", "--coq").refuses("algorithm-1", "no form for the quantities")
    relubias("show", QUICK, "--coq", "--json").refuses("choose one")


@pytest.mark.parametrize(
    ("user", "sudo", "skip", "says", "installs"),
    [
        (0, "exit 1", "", "Installing Coq", True),
        (1000, 'shift; exec "$@"', "", "Installing Coq", True),
        (1000, "exit 1", "", "sudo apt-get install", False),
        (0, "exit 1", "no", "", False),
    ],
    ids=["root", "sudo", "needs a password", "COQ=no"],
)
def test_make_installs_coq_only_where_no_password_is_needed(
    user, sudo, skip, says, installs, tmp_path
):
    done = tmp_path / "installed"
    apt = f'case "$*" in install*coq*) echo >{done};; esac'
    scripts = {"id": f"echo {user}", "sudo": sudo, "apt-get": apt, "coqtop": f"test -e {done}"}
    path = programs(tmp_path / "bin", **scripts)
    for tool in ("env", "true"):
        os.symlink(shutil.which(tool), f"{path}/{tool}")
    command = [shutil.which("sh"), ROOT / "scripts" / "install-coq"]
    printed = subprocess.check_output(command, env={"PATH": path, "COQ": skip}, text=True)
    assert (done.exists(), printed.count("\n")) == (installs, bool(says))
    assert says in printed


@pytest.mark.usefixtures("coq")
def test_the_example_builds_on_one_of_the_toolkits_theorems():
    claim = runpy.run_path(str(ROOT / "examples" / "coq_claim.py"))["CLAIM"]
    assert formal_evidence([claim])[claim].finding == "proves"


@pytest.mark.usefixtures("coq")
def test_a_proof_may_lie_in_a_folder_whose_name_is_not_utf8(relubias):
    folder = shutil.copytree(Path(__file__).parents[2] / "examples", os.fsdecode(b"caf\xe9"))
    options = ["--no-search", "--trials", 500, "--require", "proved", "--json"]
    assert relubias("verify", "--claims", f"{folder}/coq_claim.py", *options).status == 0
    assert "caf\\udce9" in Path("report/claims/within-e.html").read_text("utf-8")


@pytest.mark.usefixtures("coq")
def test_a_full_temporary_folder_is_named(relubias, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("theorems.formal.kernel._ANSWERS", {})
    monkeypatch.setattr("theorems.formal.building._run", full)
    relubias("verify", "lemma-4.2-repaired").refuses(tempfile.gettempdir(), "No space", "TMPDIR")
