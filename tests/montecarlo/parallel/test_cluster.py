"""A Dask cluster gives the counts of one process. These tests need the `cluster` extra."""

import pytest

pytest.importorskip("distributed")

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import Mock

import psutil
import torch
from distributed import LocalCluster
from torch import nn

from montecarlo import U
from montecarlo.parallel import cluster
from montecarlo.parallel.runner import IN_PROCESS, Runner
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.trials import AttackTrials
from tests.montecarlo.parallel.own_code import ENVIRONMENT, ONE_UNIT, OWN, drawn
from theorems.ledger.small_scenarios import far_corner

pytestmark = pytest.mark.slow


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
    assert drawn() < drawn_alone / 4  # the tests of the law itself stay here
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
    monkeypatch.setattr("torch.__version__", "1.0")
    relubias("rate", ONE_UNIT, "--scheduler", scheduler[0]).refuses("this process has 1.0")


def test_a_worker_killed_mid_run_changes_no_count(scheduler):
    address, workers = scheduler
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(200, 32), nn.ReLU(), nn.Linear(32, 4, bias=False))
    setup = AttackSetup(model, torch.randn(50, 200), torch.randint(4, (50,)), 0.3)
    job = AttackTrials(setup, 50_000, 0, [U(1)], rate_attack("fgsm"), 10)
    with cluster.cluster(address, None) as executor:
        client, lost = executor._client, []

        def kill_a_busy_worker(trials):
            if trials and not lost:
                tasks, pids = client.processing(), client.run(os.getpid)
                busiest = max(tasks, key=lambda worker: len(tasks[worker]))
                next(worker for worker in workers if worker.pid == pids[busiest]).kill()
                lost.extend(tasks[busiest])

        found = Runner(executor, advance=kill_a_busy_worker).tally(job)
        assert lost
        assert len(client.nthreads()) == 1
    assert found.tolist() == IN_PROCESS.tally(job).tolist()


def test_verify_resumes_on_local_workers_that_listen_on_loopback_only(relubias, monkeypatch):
    hosts, count = set(), cluster._DaskExecutor.__call__

    def look_and_count(*arguments):
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            with suppress(psutil.NoSuchProcess):  # Coq's processes come and go meanwhile
                hosts.update(c.laddr.ip for c in process.net_connections() if c.status == "LISTEN")
        count(*arguments)

    monkeypatch.setattr(cluster._DaskExecutor, "__call__", look_and_count)
    arguments = ("verify", "theorem-4.2", "--trials", 2000, "--json")
    with monkeypatch.context() as patch:  # Ctrl-C after the first sweep
        patch.setattr(
            "montecarlo.sweeps.rate_evidence._uniformity", Mock(side_effect=KeyboardInterrupt)
        )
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
