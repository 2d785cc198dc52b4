"""Attackers that the paper did not try, and what no law of masks can prevent."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import Any

import torch
from torch import Tensor

from constructions.scenario import Scenario
from montecarlo.intervals import frequency
from montecarlo.laws import Gaussian, M, U, law_named
from montecarlo.rates.exact import chance_of_step_down
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.sampled import chance_rate
from montecarlo.rates.sampling_plan import SamplingPlan
from theorems.claims import Claim, Witness
from theorems.evidence import Evidence, Finding, Replay
from theorems.ledger.small_scenarios import counting_votes
from theorems.measurements import Measurement, Measurements, Sampled, rounded
from theorems.verdicts import CONFIRMATION
from torch_impl.bias.decomposition import jacobian
from torch_impl.runtime.seeds import torch_generator

_DRAWS = 65_000  # enough that an interval around 1/2 is narrow
_WITNESS_DRAWS = 40_000


def _success(setup: ExactSetup, rows: Tensor) -> Sampled:
    """Of following the rival's row minus the label's, in what was made of each draw's gradient."""
    direction = (rows[:, 1] - rows[:, 0]).sign()
    return frequency(setup.changed(torch.zeros(len(rows), dtype=torch.long), direction))


def _recentred(seen: Tensor, lam: float) -> Tensor:
    """Less the centre of the band of M(λ) that each entry seems to be in."""
    return seen - seen.sign() * lam * (2 * torch.arange(seen.shape[1]).unsqueeze(1) + 1.5)


def _replay(witness: Witness, seed: int) -> tuple[list[Measurement], str, dict[str, Any]]:
    """The witness's attacker under each of its laws: the cases, in words, and as data."""
    values = witness.values
    setup = ExactSetup(Scenario.from_dict(values["scenario"]))
    chance, rates = chance_rate(setup, SamplingPlan(1, seed=seed)).exact, {}
    for name, lam in values["laws"].items():
        law = law_named(name)(lam)
        masks = law.sample(_WITNESS_DRAWS, setup.m, setup.n, torch_generator(seed, law))
        seen = jacobian(setup.model, setup.x) + masks
        if "reference" in values:
            reference = setup.x.new_tensor([[float(Fraction(v)) for v in values["reference"]]])
            rows = seen - (jacobian(setup.model, reference) + masks)
        else:
            rows = _recentred(seen, lam)
        rates[f"{name}({lam:g})"] = _success(setup, rows)
    found = {law: vars(rate.interval(CONFIRMATION)) for law, rate in rates.items()}
    listed = ", ".join(f"{rate['estimate']:.4g} under {law}" for law, rate in found.items())
    summary = (
        f"{witness.story} Replayed on fresh draws, at confidence 1 − 1e-9, it succeeds at the rate "
        f"{listed}. Chance is exactly {chance}."
    )
    cases: list[Measurement] = [{"rate": rate, "C": chance} for rate in rates.values()]
    return cases, summary, {"chance": str(chance), "rates": found}


def attackers_against_chance(claim: Claim, seed: int) -> Iterator[Evidence]:
    for witness in claim.witnesses:
        cases, summary, data = _replay(witness, seed)
        yield Measurements(claim, cases).replay(summary, witness.values, **data)


def attackers_against_their_blind_rate(claim: Claim, seed: int) -> Iterator[Evidence]:
    """Of a witness's attacker who recentres one answer under M."""
    for witness in claim.witnesses:
        setup, lam = (
            ExactSetup(Scenario.from_dict(witness.values["scenario"])),
            witness.values["laws"]["M"],
        )
        masks = M(lam).sample(_WITNESS_DRAWS, setup.m, setup.n, torch_generator(seed))
        seeing, blind = (
            _success(setup, _recentred(g + masks, lam)) for g in (setup.jacobians.rows, 0)
        )
        size = setup.constants(rate_attack("fgsm")).mean_sum
        found = [rate.interval(CONFIRMATION).estimate for rate in (seeing, blind)]
        summary = (
            f"{witness.story} Replayed on fresh draws, at confidence 1 − 1e-9, its rate is "
            f"{found[0]:.3g} and its blind rate {found[1]:.3g}, with G1 = {size}."
        )
        case: Measurement = {"rate": seeing, "blind": blind, "G1": size, "lam": lam}
        yield Measurements(claim, [case]).replay(summary, witness.values)


def attackers_against_their_stated_rate(claim: Claim, seed: int) -> Iterator[Evidence]:
    """One attacker illustrates the claim. That is no test of its formula."""
    for witness in claim.witnesses:
        _, summary, data = _replay(witness, seed)
        stated = Fraction(witness.values["rate"])
        agrees = all(rate["low"] <= stated <= rate["high"] for rate in data["rates"].values())
        finding = Finding.SILENT if agrees else Finding.FAILS
        yield Replay(finding, summary, exact=False, values=witness.values, reported=data)


def recentred_entries(claim: Claim, seed: int) -> Iterator[Evidence]:
    masks, cases = M(2).sample(_DRAWS, 3, 1, torch_generator(seed)), list[Measurement]()
    for column in ((0, 0.25, -0.5), (0.875, -0.875, 0.5), (3, 0, -3)):
        gradient = masks.new_tensor(column).unsqueeze(1)
        rows = _recentred(gradient + masks, 2)
        case = {
            "lam": 2,
            "G": max(map(abs, column)),
            "noise": rounded((rows - gradient).abs().max()),
        }
        for rival in (1, 2):
            u = column[rival] - column[0]
            cases.append(
                {**case, "u": u, "p_sign": frequency((rows[:, rival] - rows[:, 0]) * u > 0)}
            )
    what = f"Columns of three gradient entries were masked {_DRAWS:,} times, and recentred."
    yield Measurements(claim, cases).evidence(what)


def attackers_with_and_without_the_gradient(claim: Claim, seed: int) -> Iterator[Evidence]:
    cases = list[Measurement]()
    for size, needed in ((1, 1), (5, 4)):
        setup = ExactSetup(Scenario.from_dict(counting_votes(size, needed)))
        gradient = setup.jacobians.rows
        unit = Gaussian(1).sample(_DRAWS, setup.m, setup.n, torch_generator(seed, size))
        for read in (torch.clone, _pooled) if size > 1 else (torch.clone,):
            blind = _success(setup, read(unit))  # both attackers ignore the scale
            for lam in (1, 4):
                seeing = _success(setup, read(gradient + lam * unit))
                sizes = {"lam": lam, "W_F": rounded(gradient.norm())}
                cases.append({**sizes, "p_seeing": seeing, "p_blind": blind})
    found = Measurements(claim, cases)
    what = "Two attackers, one of them the best possible, were run on two networks at two scales."
    yield found.evidence(what, largest_ratio=max(found.largest_ratios().values(), default=None))


def _pooled(rows: Tensor) -> Tensor:
    """Knows that all entries of a row of the gradient are equal, and so pools them."""
    return rows.mean(2, keepdim=True).expand_as(rows)


def least_chance_of_a_step_down(claim: Claim, seed: int) -> Iterator[Evidence]:
    cases = list[Measurement]()
    for law, classes in product((U(1), M(1)), (2, 3, 4)):
        output = [Fraction(0)] * classes
        least = min(chance_of_step_down(law, y, Fraction(1), output) for y in range(classes))
        cases.append({"m": classes, "n": 1, "p_down": least})
    what = "Under U and M, with 2 to 4 classes, the chance was integrated exactly for each label."
    yield Measurements(claim, cases, ["p_down"]).evidence(what)
