"""What the verification suite and the toolkit's own tests share."""

import os
import re
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

from relubias.cli import collect_garbage_rarely
from theorems import built_in
from theorems.files import cache_folder
from theorems.formal.coq_evidence import formal_evidence
from verification.verdict_table import print_claims

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
# A planted fault needs a failure, and not the smallest one.
settings.register_profile(
    "unshrunk",
    settings.get_profile("seeded"),
    phases=[Phase.explicit, Phase.generate],
    report_multiple_bugs=False,
)
settings.load_profile("seeded")
collect_garbage_rarely()

# The processes that tests start must import this tree too, and not an installed copy.
os.environ["PYTHONPATH"] = str(Path(__file__).parent)
os.environ["RELUBIAS_PROGRESS"] = "0"  # or what a command prints would depend on its speed


def pytest_addoption(parser):
    parser.addoption("--list-skipped", metavar="FILE", help="write each skipped test, and why")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With several workers, tests that share a costly fixture go to the same one."""
    shared = {item.path for item in items if "verification" in item.fixturenames}
    for item in items:
        group = "verification" if item.path in shared else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not import_module("torch").cuda.is_available():
        pytest.skip("needs a CUDA GPU")


def pytest_terminal_summary(terminalreporter, config):
    print_claims(terminalreporter)
    if file := config.getoption("--list-skipped"):
        skipped = terminalreporter.stats.get("skipped", [])
        lines = (f"{re.sub(r'@[a-z0-9_]+$', '', r.nodeid)}\t{r.longrepr[2]}\n" for r in skipped)
        Path(file).write_text("".join(lines), encoding="utf-8")


@pytest.fixture(scope="session")
def verification():
    """One run with the defaults of `relubias verify`. It checks a claim when first asked."""
    from relubias.verification.verifying import (
        Verification,
    )  # which takes a second, and few tests need

    return Verification(built_in())


@pytest.fixture(scope="session")
def coq(request):
    """Has Coq check this run's claims at once. Without Coq the test skips, or in CI fails."""
    ledger = built_in()
    tests = [item for item in request.session.items if item.get_closest_marker("claims")]
    named = [item.callspec.params["claim_id"] for item in tests if "claim_id" in item.fixturenames]
    quickest = "lemma-4.2-repaired"  # which shows whether Coq works, if no claim is named
    claims = ledger.with_premises([ledger[name] for name in named or [quickest]])
    for evidence in formal_evidence(claims).values():
        if evidence.status == "unavailable":
            (pytest.fail if os.environ.get("CI") else pytest.skip)(evidence.reason)


@pytest.fixture(scope="session", autouse=True)
def _own_options():
    """A pytest that a test starts elsewhere would not know this run's options."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Of the user's cache, tests share only Coq's builds, which are keyed by their content."""
    folder, builds = tmp_path_factory.mktemp("cache"), cache_folder() / "coq"
    with suppress(OSError):  # they are then built again
        builds.mkdir(parents=True, exist_ok=True)
        (folder / "coq").symlink_to(builds, target_is_directory=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RELUBIAS_CACHE", str(folder))
        yield
