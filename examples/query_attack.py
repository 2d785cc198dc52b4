"""An attacker with q queries, under one mask or a fresh mask for each query.

As a `--claims` file, it adds the attack and a bound on it. As a script, it plots rate against q:

    relubias train --model mlp --out digits.safetensors
    python examples/query_attack.py digits.safetensors [TRIALS [MOST_QUERIES]]
"""

import sys

import torch
from matplotlib.figure import Figure

import montecarlo
import torch_impl
from theorems import RateBound, Uses
from theorems.symbols import G1, blind, d, lam, q


@montecarlo.custom_attack("midrange", queries=8)
def midrange(x, y, budget, generator):
    """Asks at x again and again. Under uniform noise, the best estimate is the midrange."""
    output, gradient = yield x
    bias = output - (gradient @ x.unsqueeze(2)).squeeze(2)
    low = high = gradient
    for _ in range(budget.queries - 1):
        _, gradient = yield x
        low, high = low.minimum(gradient), high.maximum(gradient)
    trial, estimate = torch.arange(len(y)), (low + high) / 2
    rival = bias.scatter(1, y.unsqueeze(1), -torch.inf).argmax(1)
    return x + budget.step(estimate[trial, rival] - estimate[trial, y])


CLAIM = RateBound(
    id="midrange-leak",
    title="Under fresh masks, each query adds at most G1/(2λ) to the midrange attack's rate",
    law="U",
    attack="midrange+fresh",
    bound=blind + q * G1 / (2 * lam),
    proof=[Uses("U is unimodal", "any-attacker", {d: 1 / (2 * lam)})],
)


def draw(checkpoint, trials=4000, most=1024):
    model, test = torch_impl.load_model(checkpoint), torch_impl.load_data("digits").test
    setting = {"rho": 0.2, "trials": int(trials)}

    def rate(attack, scale=100, **options):
        law = montecarlo.U(scale)
        return montecarlo.attack_rate(
            model, test.x, test.y, law=law, attack=attack, **setting, **options
        )

    figure = Figure(figsize=(7.5, 3.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    chance, unmasked = montecarlo.random_rate(model, test.x, **setting), rate("fgsm", 1e-9)
    print(f"chance: {chance.estimate:.3f}\nfgsm with no mask: {unmasked.estimate:.3f}")
    for axes, fresh in zip(panels, (False, True), strict=True):
        for attack, least in (("two-query", 2), ("midrange", 1)):
            budgets = [size for size in (1, 2, 4, 16, 64, 256, 1024) if least <= size <= int(most)]
            rates = [rate(attack, queries=size, fresh_masks=fresh) for size in budgets]
            axes.plot(budgets, [r.estimate for r in rates], "o-", markersize=3, label=attack)
            axes.fill_between(budgets, [r.low for r in rates], [r.high for r in rates], alpha=0.2)
            print(f"{attack}{('+fresh' if fresh else '')}:", *(f"{r.estimate:.3f}" for r in rates))
        axes.axhline(unmasked.estimate, color="black", ls="--", lw=1, label="FGSM with no mask")
        axes.axhline(chance.estimate, color="black", ls=":", lw=1, label="chance")
        title = "A fresh mask for each query" if fresh else "One mask for all queries"
        axes.set(title=title, xscale="log", xlabel="budget of queries q")
    panels[0].set(ylabel="rate at which the bias label changes", ylim=(0, None))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig("queries.png", dpi=150)


if __name__ == "__main__":
    draw(*sys.argv[1:])
