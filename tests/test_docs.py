"""The examples in the docs and docstrings are run as they stand. `...` stands for any text."""

import doctest
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = sorted(page.name for page in (ROOT / "docs").glob("*.md"))
# Their examples show a verdict of `proved` that rests on Coq.
NEED_COQ = ("extending.md", "probability.md", "tutorial.md")
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PACKAGES = ("theorems", "constructions", "torch_impl", "montecarlo", "relubias")


def text(path):
    return (ROOT / path).read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def examples(relubias, request):
    shutil.copytree(ROOT / "examples", "examples")
    if "page" in request.fixturenames and request.getfixturevalue("page") in NEED_COQ:
        request.getfixturevalue("coq")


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


def test_a_users_claim_and_network_are_tests_in_their_own_project():
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "examples"], capture_output=True, text=True
    )
    assert " 5 passed " in run.stdout, run.stdout


@pytest.mark.usefixtures("coq")
def test_the_notebook_trains_sweeps_plots_and_proves():
    nbclient = pytest.importorskip("nbclient", reason="`make dev` installs it")
    notebook = import_module("nbformat").read("examples/tour.ipynb", as_version=4)
    cells = nbclient.execute(notebook, timeout=None).cells
    shown = [output.get("data", {}) for cell in cells for output in cell.get("outputs", ())]
    assert sum("image/png" in data for data in shown) == 2
    first, last = (data["text/html"] for data in shown if "text/html" in data)
    assert re.search(r"<th>Theorem 4.5 *</th>", first)
    assert re.search(r"<th>twice-chance *</th>", last)
    (result,) = (d["text/plain"] for d in shown if d.get("text/plain", "").startswith("twice"))
    assert result.startswith("twice-chance is proved")
    assert "On your network: holds" in result


def test_the_reference_is_that_of_todays_docstrings():
    written = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))["reference"]()
    assert written == text("docs/reference.md"), "run `make docs`"


def test_the_files_that_the_docs_name_exist():
    sources = {f.as_posix() for package in PACKAGES for f in (ROOT / package).rglob("*.py")}
    for page in PAGES:
        for name in re.findall(r"`([\w/]+\.py)`", text(f"docs/{page}")):
            assert (ROOT / name).exists() or any(s.endswith(f"/{name}") for s in sources), name


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_links_lead_to_files_and_their_headings():
    for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md")):
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text(page)):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            assert not anchor or anchor in anchors(target), (page, file, anchor)
