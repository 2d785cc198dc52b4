"""The examples in the docs and docstrings are run as they stand. `...` stands for any text."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted(page.name for page in (ROOT / "docs").glob("*.md"))
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PACKAGES = ("theorems", "constructions", "torch_impl", "montecarlo", "relubias")


def text(path):
    return (ROOT / path).read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def examples(relubias):
    shutil.copytree(ROOT / "examples", "examples")


@pytest.mark.parametrize("page", [p for p in PAGES if "```console" in text(f"docs/{p}")])
def test_transcripts(page, relubias):
    transcript = "".join(re.findall(r"```console\n(.*?)```", text(f"docs/{page}"), re.DOTALL))
    for entry in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
        command, _, expected = entry.partition("\n")
        program, *arguments = shlex.split(command)
        if program == "relubias":
            printed = relubias(*arguments).out
        else:
            printed = subprocess.check_output([program, *arguments], encoding="utf-8")
        matches = doctest.OutputChecker().check_output(expected, printed, FLAGS)
        assert matches, f"$ {command}\n{printed}"


@pytest.mark.parametrize("page", [p for p in PAGES if ">>>" in text(f"docs/{p}")])
def test_python_examples(page):
    path = str(ROOT / "docs" / page)
    assert doctest.testfile(path, module_relative=False, encoding="utf-8").failed == 0


def test_docstring_examples():
    files = [f.relative_to(ROOT) for package in PACKAGES for f in (ROOT / package).rglob("*.py")]
    modules = [import_module(".".join(f.with_suffix("").parts)) for f in files if ">>>" in text(f)]
    assert modules
    assert [doctest.testmod(module).failed for module in modules] == [0] * len(modules)


def test_a_users_claim_is_a_test_in_their_own_project():
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "examples"], capture_output=True, text=True
    )
    assert "1 passed" in run.stdout, run.stdout


def test_links_lead_to_files():
    for page in ("README.md", *(ROOT / "docs").rglob("*.md")):
        for target in re.findall(r"\]\((?!https:)([^)#]+)", text(page)):
            assert ((ROOT / page).parent / target).exists(), (page, target)
