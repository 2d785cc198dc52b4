"""Clusters and resumed runs give the counts of one unbroken process."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest
import torch
from distributed import LocalCluster
from torch import nn

from constructions.scenario import load_scenario
from montecarlo import U
from montecarlo.running import cluster, jobs, journal
from montecarlo.running.runner import IN_PROCESS, Runner
from montecarlo.scenarios import ExactSubject
from montecarlo.subjects import Subject
from montecarlo.trials import AttackTrials
from theorems.ledger.networks import far_corner

ONE_UNIT = Path(__file__).parents[2] / "examples" / "one-unit.json"
ENVIRONMENT = {**os.environ, "OMP_NUM_THREADS": "1"}
RESUME = Path(".relubias-resume")
# A law and an attack in two files, neither of which a worker can import.
HELPER = "def shifted(masks):\n    return masks - {}\n"
CLAIMS = """import os, signal, torch, own_helper
from montecarlo import Law, custom_attack
from montecarlo.running import journal
journal._SECONDS_BETWEEN_WRITES = float(os.environ.get("WRITE_EVERY", 2))
drawn = []
class Own(Law):
    name = "own"
    def draw(self, shape, generator):
        drawn.append(shape[0])
        if len(drawn) == 40 and "STOP_WITH" in os.environ:
            signal.raise_signal(int(os.environ["STOP_WITH"]))
        return own_helper.shifted(torch.rand(shape, generator=generator))
@custom_attack("first-row")
def first_row(output, gradient, x, y):
    return gradient[:, 0]
"""
OWN = ("rate", ONE_UNIT, "--claims", "own.py", "--law", "own", "--attack", "first-row", "--json")
LONG = (*OWN, "--lam", 1, "--trials", 600_000)


@pytest.fixture
def own_files(relubias, monkeypatch):
    # The claims file sets this, and it is put back afterwards.
    monkeypatch.setattr(journal, "_SECONDS_BETWEEN_WRITES", 2)

    def write(shift):
        Path("own.py").write_text(CLAIMS)
        Path("own_helper.py").write_text(HELPER.format(shift))
        sys.modules.pop("own_helper", None)

    write(0.25)
    return write


def drawn():
    return sum(sys.modules["relubias_claims_own"].drawn)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """A scheduler, and two workers that are programs of their own in another folder."""
    quiet = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=0, host="127.0.0.1", **quiet) as local:
        command = [sys.executable, "-m", "dask", "worker", local.scheduler_address, "--no-nanny"]
        command += ["--nthreads", "2", "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        folder = tmp_path_factory.mktemp("workers")
        options = {"cwd": folder, "env": {**ENVIRONMENT, "OMP_NUM_THREADS": "3"}}
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) for _ in "ab"]
        try:
            local.wait_for_workers(2, timeout=120)
            yield local.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_counts_as_one_process_with_a_users_own_code(relubias, scheduler, own_files):
    arguments = (*OWN, "--lam", "1,2", "--precision", 0.01)
    alone = relubias(*arguments).json
    drawn_alone = drawn()
    assert relubias(*arguments, "--scheduler", scheduler[0]).json == alone
    assert drawn() < drawn_alone / 10
    rate = alone["rows"][0]["attack_rate"]
    assert rate["low"] < 0.75 < rate["high"]  # the mask's entry is uniform on [−1/4, 3/4]


def test_a_cluster_samples_rare_rates_as_one_process(relubias, scheduler):
    Path("far.json").write_text(json.dumps(far_corner(30, 3)))
    arguments = ("rate", "far.json", "--lam", "1e9", "--trials", 20_000, "--json")
    assert relubias(*arguments, "--scheduler", scheduler[0]).json == relubias(*arguments).json


def test_a_fault_in_a_law_on_a_worker_is_one_line(relubias, scheduler, own_files):
    own_files("1 / (len(masks) < 100)")
    relubias(*OWN, "--scheduler", scheduler[0]).refuses("the law 'own' failed", "ZeroDivision")


def test_a_worker_with_other_code_is_refused(relubias, scheduler, monkeypatch):
    monkeypatch.setitem(jobs.toolkit(), "torch", "1.0")
    relubias("rate", ONE_UNIT, "--scheduler", scheduler[0]).refuses("this process has 1.0")


def test_a_worker_killed_mid_run_changes_no_count(scheduler):
    address, workers = scheduler
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(200, 32), nn.ReLU(), nn.Linear(32, 4, bias=False))
    subject = Subject(model, torch.randn(50, 200), torch.randint(4, (50,)), 0.3)
    job = AttackTrials(subject, 50_000, 0, [U(1)], "fgsm", 1, 10)
    with cluster.cluster(address, None) as counter:
        client, lost = counter._client, []

        def kill_a_busy_worker(trials):
            if trials and not lost:
                tasks, pids = client.processing(), client.run(os.getpid)
                busiest = max(tasks, key=lambda worker: len(tasks[worker]))
                next(worker for worker in workers if worker.pid == pids[busiest]).kill()
                lost.extend(tasks[busiest])

        found = Runner(counter, advance=kill_a_busy_worker).tally(job)
        assert lost
        assert len(client.nthreads()) == 1
    assert found.tolist() == IN_PROCESS.tally(job).tolist()


def test_verify_resumes_on_local_workers_that_listen_on_loopback_only(relubias, monkeypatch):
    hosts, count = set(), cluster._Counter.__call__

    def look_and_count(*arguments):
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            hosts.update(c.laddr.ip for c in process.net_connections() if c.status == "LISTEN")
        count(*arguments)

    monkeypatch.setattr(cluster._Counter, "__call__", look_and_count)
    arguments = ("verify", "theorem-4.2", "--trials", 2000, "--json")
    with monkeypatch.context() as patch:  # Ctrl-C after the first sweep
        patch.setattr("montecarlo.evidence._uniformity", Mock(side_effect=KeyboardInterrupt))
        assert relubias(*arguments).status == 130
    outcome = relubias(*arguments, "--workers", 2)
    assert outcome.err.startswith("Resuming from")
    assert (outcome.status, hosts) == (0, {"127.0.0.1"})
    assert outcome.json == relubias(*arguments).json


def test_a_scheduler_that_does_not_answer_is_one_line(relubias, monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as held:  # a port of our own, on which nothing listens
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        relubias("rate", ONE_UNIT, "--scheduler", address).refuses("cannot reach", address)
    relubias("rate", ONE_UNIT, "--scheduler", "nonsense://x").refuses("cannot reach")


def test_options_that_cannot_work_are_refused(relubias, monkeypatch):
    relubias("verify", "--workers", 2, "--scheduler", "x").refuses("give one of them")
    relubias("verify", "--precision", 0).refuses("--precision")
    monkeypatch.setitem(sys.modules, "distributed", None)
    relubias("rate", ONE_UNIT, "--workers", 2).refuses("dask[distributed]")


def test_a_killed_run_resumes_from_its_finished_blocks(relubias, own_files):
    unbroken, everything = relubias(*LONG).json, drawn()
    assert not RESUME.exists()
    stopping = {"STOP_WITH": str(int(signal.SIGKILL)), "WRITE_EVERY": "0"}
    command = [sys.executable, "-m", "relubias", *map(str, LONG)]
    assert subprocess.run(command, env=ENVIRONMENT | stopping).returncode == -signal.SIGKILL
    (file,) = RESUME.iterdir()
    assert json.loads(file.read_text())["format"] == 1
    resumed = relubias(*LONG)
    assert (resumed.json, resumed.err) == (unbroken, f"Resuming from {file}\n")
    assert drawn() < everything - 250_000
    assert not RESUME.exists()


@pytest.fixture
def interrupted(relubias, own_files, monkeypatch):
    """The file that Ctrl-C leaves."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    with monkeypatch.context() as patch:
        patch.setenv("STOP_WITH", str(int(signal.SIGINT)))
        status = relubias(*LONG).status
    signal.signal(signal.SIGINT, usual)
    assert status == 130
    (file,) = RESUME.iterdir()
    return file


def test_an_interrupted_run_resumes_and_is_left_alone_by_other_runs(relubias, interrupted):
    assert relubias(*LONG, "--seed", 1).err == ""
    resumed = relubias(*LONG)
    assert "Resuming" in resumed.err
    assert resumed.json == relubias(*LONG).json


def test_counts_of_a_law_that_has_since_changed_are_not_used(relubias, interrupted, own_files):
    own_files(0.875)  # in a file that the command line does not name
    outcome = relubias(*LONG)
    rate = outcome.json["rows"][0]["attack_rate"]
    assert outcome.err == ""
    assert rate["low"] < 0.125 < rate["high"]


@pytest.mark.parametrize(
    ("sound", "damaged"),
    [('"blocks": ', '"blocks": 1'), ('"format": 1', '"format": 2'), ("}}", "")],
)
def test_a_damaged_file_is_named_and_not_used(relubias, interrupted, sound, damaged):
    interrupted.write_text(interrupted.read_text().replace(sound, damaged))
    outcome = relubias(*LONG)
    assert outcome.err.startswith(f"warning: starting afresh, since {interrupted}")
    assert outcome.json["rows"][0]["attack_rate"]["trials"] == 600_000


def test_a_job_that_comes_twice_in_one_run_is_not_called_resumed(tmp_path):
    said, subject = [], ExactSubject(load_scenario(ONE_UNIT))
    runner = Runner(journal=journal.Journal(tmp_path / "j.json"), resumed=lambda: said.append(1))
    job = AttackTrials(subject, 99, 0, [U(1)], "fgsm", 1, 1)
    assert (runner.tally(job).sum(), runner.tally(job).sum(), said) == (99, 99, [])


def test_a_folder_that_cannot_be_written_costs_only_the_resuming(relubias, own_files, monkeypatch):
    monkeypatch.setenv("WRITE_EVERY", "0")
    outcome = relubias(*OWN, "--resume-dir", "own.py/inside")
    assert (outcome.status, outcome.err.count("will not be resumable")) == (0, 1)
