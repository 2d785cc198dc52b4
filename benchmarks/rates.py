"""`attack_rate` beside a plain loop and beside its floor, and the time to a given precision."""

from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor, nn

from benchmarks.harness import Row, interleaved
from montecarlo import U, attack_rate
from montecarlo.intervals import Rate
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.rates.trials import AttackTrials
from torch_impl.bias.streams import Streams

IMAGES, RHO, LAW = 256, 0.1, U(100)
LOOP_DRAWS = 40
FLOOR_TRIALS = 2**17
PRECISION = 0.01
SURE = 1 - 1e-6


def workload(device: torch.device) -> tuple[nn.Module, Tensor, Tensor]:
    """Without an output bias, which would decide every label of an untrained network."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = nn.Sequential(
            nn.Flatten(), nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(),
            nn.Linear(64, 10),
        )  # fmt: skip
        nn.init.zeros_(model[-1].bias)
        x, y = torch.rand(IMAGES, 1, 28, 28), torch.randint(10, (IMAGES,))
    return model.eval().to(device), x.to(device), y.to(device)


def label_by_equation_4(model: nn.Module, x: Tensor) -> Tensor:
    x = x.detach().requires_grad_()
    output = model(x)
    rows = [torch.autograd.grad(c.sum(), x, retain_graph=True)[0] for c in output.unbind(1)]
    return (output - torch.stack([(row * x).flatten(1).sum(1) for row in rows], 1)).argmax(1)


def loop_over_draws(model: nn.Module, x: Tensor, y: Tensor, before: Tensor) -> list[Tensor]:
    """For each draw, the images whose label changed. All images go through as one batch."""
    generator, changed = torch.Generator().manual_seed(0), []
    for _ in range(LOOP_DRAWS):
        mask = (torch.rand(10, 784, generator=generator).to(x) * 2 - 1) * float(LAW.lam)
        start = x.detach().requires_grad_()
        logits = model(start) + start.flatten(1) @ mask.T
        # Cross-entropy's signs, without its underflow under a large mask.
        rivals = logits.scatter(1, y[:, None], -torch.inf).logsumexp(1)
        (gradient,) = torch.autograd.grad(
            (rivals - logits.gather(1, y[:, None])[:, 0]).sum(), start
        )
        changed.append(label_by_equation_4(model, x + RHO * gradient.sign()) != before)
    return changed


def require_overlap(what: str, *intervals: tuple[float, float]) -> None:
    if max(low for low, _ in intervals) > min(high for _, high in intervals):
        raise AssertionError(f"{what} disagree: {intervals}")


def speed_rows(device: torch.device) -> Iterator[Row]:
    model, x, y = workload(device)
    streams, before = Streams(model, x), label_by_equation_4(model, x)
    ours = partial(attack_rate, model, x, y, law=LAW, attack="fgsm", rho=RHO, confidence=SURE)

    def floor(batch: Tensor) -> None:
        for _ in range(FLOOR_TRIALS // len(batch)):
            streams.bias(batch)

    rates = torch.stack(loop_over_draws(model, x, y, before)).double().mean(1)
    error, found = 5 * float(rates.std()) / LOOP_DRAWS**0.5, ours()
    looped = float(rates.mean()) - error, float(rates.mean()) + error
    require_overlap("the loop and attack_rate", looped, (found.low, found.high))

    seconds = interleaved(
        {
            "loop": partial(loop_over_draws, model, x, y, before),
            "floor": partial(floor, x),
            "floor in large batches": partial(floor, x.repeat(8, 1, 1, 1)),
            "100,000": partial(ours, trials=10**5),
            "1,000,000": partial(ours, trials=10**6),
        },
        rounds=3,
    )
    loop = seconds["loop"] / (LOOP_DRAWS * IMAGES)
    floors = [("floor", IMAGES, 1 / 1.6), ("floor in large batches", 8 * IMAGES, 1 / 1.3)]
    for trials in (10**5, 10**6):
        each = seconds[f"{trials:,}"] / trials
        work = f"`attack_rate`, FGSM, MLP 784-128-64-10, {IMAGES} images, {trials:,} trials"
        note = f"{1 / each:,.0f} trials a second"
        yield Row(work, "a loop over draws with autograd and (4)", loop / each, 15, note)
        for name, batch, target in floors:
            ratio = seconds[name] / FLOOR_TRIALS / each
            beside = f"the bias pass alone, in batches of {batch:,}"
            yield Row(work, beside, ratio, target, f"{1 / ratio:.2f} times its time")


def precision_rows(device: torch.device) -> Iterator[Row]:
    model, x, y = workload(device)
    plan, found = SamplingPlan.asked(None, PRECISION, 1), dict[int | None, Rate]()

    def reach(points: int | None) -> None:
        if points is None:
            found[None] = attack_rate(
                model, x, y, law=LAW, attack="fgsm", rho=RHO, precision=PRECISION
            )
        else:
            job = AttackTrials(
                AttackSetup(model, x, y, RHO), 0, 0, [LAW], rate_attack("fgsm"), points
            )
            (found[points],) = plan.rates(job)

    others = {"a draw for each trial": 1, "each draw shared by all images": IMAGES}
    contenders = {name: partial(reach, points) for name, points in {"ours": None, **others}.items()}
    seconds = interleaved(contenders, rounds=3)
    require_overlap("the ways of sharing", *((rate.low, rate.high) for rate in found.values()))
    if any(rate.high - rate.low > PRECISION for rate in found.values()):
        raise AssertionError(f"an interval is wider than {PRECISION}: {found}")
    work = f"the same, to a precision of {PRECISION}"
    for name, points in others.items():
        note = (
            f"{found[None].trials:,} trials, {found[None].trials // found[None].draws} to a draw, "
            f"against {found[points].trials:,}"
        )
        yield Row(work, name, seconds[name] / seconds["ours"], None, note)


def rows(device: torch.device) -> Iterator[Row]:
    yield from speed_rows(device)
    yield from precision_rows(device)
