"""Equation (4) in float32, at the scales that Theorems 4.3 and 4.6 ask for."""

from collections.abc import Iterator
from fractions import Fraction

import torch

from montecarlo.laws import Law, law_named
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.sweeps.bound_curve import BoundCurve
from montecarlo.sweeps.trained_network import trained_scenario
from theorems import symbols
from theorems.claims import Claim
from theorems.evidence import Erratum, Evidence, Finding
from theorems.ledger import built_in
from theorems.sizing import PAPER_CLASSES, least_scale
from torch_impl.bias.conversion import from_exact
from torch_impl.bias.decomposition import Masked
from torch_impl.bias.streams import jacobian_of
from torch_impl.runtime.seeds import torch_generator


def labels_kept(setup: AttackSetup, law: Law, seed: int) -> float:
    """On what share of the points equation (4) gives B's label, in the setup's own floats."""
    mask = law.sample(1, setup.m, setup.n, torch_generator(seed, "mask"))[0]
    masked, x = Masked(setup.model, mask.to(setup.x)), setup.x
    with torch.no_grad():
        output = masked(x)
    bias = output - (jacobian_of(masked, x) @ x.flatten(1).unsqueeze(2)).squeeze(2)
    return float((bias.argmax(1) == setup.labels).double().mean())


def least_useful_scales(setup: AttackSetup) -> dict[str, Law]:
    """For each theorem, its law at the least λ that meets its hypotheses and could say
    something."""
    facts = {symbols.n: setup.n, symbols.m: setup.m, symbols.C: 0, symbols.x_norm: 1}
    constants, found = setup.constants(rate_attack("fgsm")), {}
    for claim in built_in().rate_bounds():
        if claim.id in ("theorem-4.3", "theorem-4.6"):
            least = least_scale(claim, BoundCurve(claim, facts, constants, 0.0).values)
            found[claim.id] = law_named(claim.law)(Fraction(f"{least.lam:.3g}"))
    return found


def equation_4_in_float32(claim: Claim, seed: int) -> Iterator[Evidence]:
    scenario = trained_scenario(PAPER_CLASSES, 0)
    x, y = torch.tensor(scenario.points.floats()).float(), torch.tensor(scenario.labels)
    setup = AttackSetup(from_exact(scenario.network, torch.float32), x, y, scenario.rho)
    laws = least_useful_scales(setup)
    kept = {name: labels_kept(setup, law, seed) for name, law in laws.items()}
    told = ", and ".join(
        f"{kept[name]:.0%} under {law.name}({float(law.lam):.3g}), where {name} begins to apply"
        for name, law in laws.items()
    )
    summary = (
        "The equation is exact, but in float32 a large mask cancels the bias part away. On a "
        f"perceptron of 64 inputs, the share of held-out digits on which it gives B's label is "
        f"{told}. That λ grows as the square of the number of inputs."
    )
    yield Erratum(Finding.SILENT, summary, topic="Equation (4) in float32", reported={"kept": kept})
