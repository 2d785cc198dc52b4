"""The tuned paths against a plain loop, and against each other."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import chisquare, kstest
from torch import nn

from montecarlo import Gaussian, M, U, attack_rate, custom_attack
from montecarlo.laws import masks_at_each_scale
from montecarlo.parallel import jobs
from montecarlo.parallel.runner import IN_PROCESS
from montecarlo.rates import trials
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.trials import AttackTrials, ChanceTrials
from montecarlo.uniformity_tests import uniformity_of_batches
from theorems import InputError
from torch_impl import Masked, sign_attack

RHO, FGSM = 0.4, rate_attack("fgsm")


def network(shape=(1, 4, 4), dtype=torch.float64, points=12):
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Conv2d(1, 4, 3, padding=1), nn.ReLU(), nn.Flatten(),
        nn.Linear(4 * shape[1] * shape[2], 3, bias=False),
    )  # fmt: skip
    return model.to(dtype), torch.randn(points, *shape, dtype=dtype), torch.randint(3, (points,))


def label_by_equation_4(model, x):
    x = x.detach().requires_grad_()
    output = model(x)
    rows = [torch.autograd.grad(c.sum(), x, retain_graph=True)[0] for c in output.unbind(1)]
    return (output - torch.stack([(row * x).flatten(1).sum(1) for row in rows], 1)).argmax(1)


def recorded(job, monkeypatch):
    """The job's tally, and each draw's mask and points."""
    draws, real = [], trials.attack_offsets

    def record(setup, attack, masks, index, *rest):
        draws.extend(zip(masks.clone(), index.expand(len(masks), -1), strict=True))
        return real(setup, attack, masks, index, *rest)

    monkeypatch.setattr(trials, "attack_offsets", record)
    return IN_PROCESS.tally(job)[0], draws


@pytest.mark.parametrize(("attack", "steps"), [("fgsm", 1), ("multistep", 3)])
@pytest.mark.parametrize(
    ("side", "draws", "points_per_draw", "batch", "room"),
    [
        (4, 40, 4, 32, 12),
        (4, 40, 5, 999, 12),
        (4, 40, 2, 8, 4),
        (4, 9, 2, 99, 12),
        (2, 50, 6, 32, 12),
    ],
    ids=["one window", "many windows", "a sliding table", "no table", "a table of corners"],
)
def test_every_path_counts_what_a_loop_over_draws_counts(
    monkeypatch, attack, steps, side, draws, points_per_draw, batch, room
):
    monkeypatch.setattr(jobs, "_FEWEST_TRIALS", 1)
    monkeypatch.setattr(jobs, "_MOST_TRIALS", batch)
    monkeypatch.setattr("montecarlo.rates.attack_setup._MOST_TABLE_ENTRIES", room * 3 * side**2)
    model, x, y = network((1, side, side))
    job = AttackTrials(
        AttackSetup(model, x, y, RHO),
        draws,
        0,
        [U("1/20")],
        rate_attack(attack, steps),
        points_per_draw,
    )
    tally, seen = recorded(job, monkeypatch)
    successes, before = [], label_by_equation_4(model, x)
    for mask, i in seen:
        moved = sign_attack(Masked(model, mask), x[i], y[i], attack=attack, rho=RHO, steps=steps)
        successes.append(int((label_by_equation_4(model, moved) != before[i]).sum()))
    assert len({mask.sum().item() for mask, _ in seen}) == draws
    assert len(set(successes)) > 1
    assert tally.tolist() == np.bincount(successes, minlength=points_per_draw + 1).tolist()


@pytest.mark.parametrize("points_per_draw", [1, 5, 8])
def test_each_point_is_as_likely_as_any_other_in_one_draw(monkeypatch, points_per_draw):
    job = AttackTrials(AttackSetup(*network(), RHO), 1, 0, [U(1)], FGSM, points_per_draw)
    seen = np.zeros(12)
    for seed in range(600):
        one = replace(job, seed=seed)
        one.__dict__["_order"] = np.arange(12)  # with a fixed shuffle, the windows must see to it
        seen[(one._starts(range(1))[0] + np.arange(points_per_draw)) % 12] += 1
    assert chisquare(seen).pvalue > 1e-3


def test_a_scale_comes_out_the_same_alone_and_beside_others():
    job = AttackTrials(AttackSetup(*network(), RHO), 900, 0, [M("1/99"), M(5)], FGSM, 3)
    together = IN_PROCESS.tally(job).tolist()
    assert together[0] != together[1]
    assert together == [IN_PROCESS.tally(replace(job, laws=[law]))[0].tolist() for law in job.laws]


@pytest.mark.parametrize(
    ("dtype", "passes"), [(torch.float64, range(2701, 2 * 2700)), (torch.bfloat16, [4 * 2700])]
)
def test_a_trial_that_moves_as_at_the_scale_before_takes_no_bias_pass(dtype, passes, monkeypatch):
    """Except in 16 bits, where a label may depend on the rest of its batch."""
    laws = [M(5), M(6), M(10**6), M(10**7)]
    job = AttackTrials(AttackSetup(*network(dtype=dtype), RHO), 900, 0, laws, FGSM, 3)
    alone = [IN_PROCESS.tally(replace(job, laws=[law]))[0].tolist() for law in laws]
    judged, changed = [], AttackSetup.changed

    def counted(setup, index, offsets, **options):
        judged.append(len(offsets))
        return changed(setup, index, offsets, **options)

    monkeypatch.setattr(AttackSetup, "changed", counted)
    assert IN_PROCESS.tally(job).tolist() == alone
    assert sum(judged) in passes


def test_the_number_of_threads_changes_no_count():
    def counts(threads):
        torch.set_num_threads(threads)
        setup = AttackSetup(*network((1, 16, 16), torch.float32), RHO)
        job = AttackTrials(setup, 9000, 0, [U(1)], FGSM, 2)
        assert job.blocks > 3
        found = IN_PROCESS.tally(job).tolist(), setup.digest
        assert torch.get_num_threads() == threads
        return found

    usual = torch.get_num_threads()
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(jobs, "_MOST_TRIALS", 500)
            assert counts(1) == counts(3)
    finally:
        torch.set_num_threads(usual)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_quickly_drawn_masks_have_the_stated_distributions(dtype):
    def entries(law):
        (masks,) = masks_at_each_scale([law], (501, 3, 21), 0, like=torch.zeros(1, dtype=dtype))
        assert masks.dtype == dtype
        return masks

    assert kstest(entries(U(3)).flatten(), "uniform", (-3, 6)).pvalue > 1e-3
    assert kstest(entries(Gaussian(3)).flatten(), "norm", (0, 3)).pvalue > 1e-3
    for row, values in enumerate(entries(M(3)).unbind(1)):
        folded = values - values.sign() * 3 * (2 * row + 1)
        assert kstest(folded.flatten(), "uniform", (-3, 6)).pvalue > 1e-3


def test_a_mask_that_overflows_the_models_floats_is_refused():
    model, x, y = network(dtype=torch.float32)
    with pytest.raises(InputError, match="overflows"):
        attack_rate(model, x * 1e10, y, law=M("1e30"), attack="fgsm", rho=RHO, trials=9)


def test_a_job_of_ten_trillion_trials_starts_in_little_memory():
    job = AttackTrials(AttackSetup(*network(), RHO), 10**13, 0, [U(1)], FGSM, 1)
    assert sum(tally.sum() for tally in job.tallies(job.blocks // 2)) == job.block_draws


def test_signs_in_a_high_dimension_are_tested_in_less_memory_than_they_fill():
    def batches(rng):
        for _ in range(64):
            signs = rng.integers(2, size=(8, 30_720)).astype("f4") * 2 - 1
            signs[:, -1] = np.where(rng.random(8) < 0.5, 1, signs[:, -1])
            yield signs

    tracemalloc.start()
    found = uniformity_of_batches(batches(np.random.default_rng(0)), 512, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.strongest, found.p_value < 1e-9) == ("bias in one coordinate", True)
    assert peak < 512 * 30_720 * 4 / 2


@custom_attack("next-class")
def _next_class(output, gradient, x, y):
    trial = torch.arange(len(y))
    return gradient[trial, (y + 1) % 3] - gradient[trial, y]


def tallies_on(device):
    model, x, y = network()
    setup = AttackSetup(model.to(device), x.to(device), y, RHO)
    runs = [("fgsm", 1, 4), ("multistep", 3, 5), ("next-class", 1, 1), ("pgd", 2, 3)]
    runs = [(rate_attack(name, steps), points_per_draw) for name, steps, points_per_draw in runs]
    work = [AttackTrials(setup, 3000, 0, [M(1), M(2)], *run) for run in runs]
    counts = [IN_PROCESS.tally(job).tolist() for job in (*work, ChanceTrials(setup, 3000, 0))]
    return counts, float(setup.constants(rate_attack("multistep", 3)).gradient)


def test_no_tensor_is_made_on_the_default_device():
    expected = tallies_on("cpu")
    model, x, y = network()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(globals(), "network", lambda: (model, x, y))
        with torch.device("meta"):  # whatever is made without naming a device cannot be used
            assert tallies_on("cpu") == expected


@pytest.mark.cuda
def test_a_gpu_counts_what_the_cpu_counts_in_float64():
    (counts, gradient), (expected, expected_gradient) = tallies_on("cuda"), tallies_on("cpu")
    assert counts == expected
    assert gradient == pytest.approx(expected_gradient)
