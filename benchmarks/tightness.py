"""How near the best proved bound is to FGSM's rate on a real network, and where equation (4) fails.

python -m benchmarks.tightness model.safetensors --data mnist
"""

import argparse
from pathlib import Path

from tabulate import tabulate

import relubias
from montecarlo.checks.rounded_bias import labels_kept, least_useful_scales
from montecarlo.rates.attack_setup import AttackSetup
from montecarlo.robust_accuracy import sample_images
from torch_impl import load_data, load_model

IMAGES, RHO, TRIALS = 256, 0.2, 400_000
# The most that the bound should be, over the rate. Under U(100) it need only be below 1.
TARGETS = {("gaussian", 100): 1.6, ("gaussian", 10_000): 1.1, ("U", 10_000): 1.3}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tightness", description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--data", default="mnist")
    options = parser.parse_args()
    model, test = load_model(options.checkpoint), load_data(options.data).test
    x, y = (chosen := sample_images(test, IMAGES, 0)).x, chosen.y
    curves = relubias.sweep(
        model, x, y, rho=RHO, laws=["gaussian", "U"], lam=[100, 10_000], trials=TRIALS
    )
    lines = [
        {
            "Mask": f"{row.law}({row.lam:,})",
            "Rate": row.rate.estimate,
            "Blind rate": row.blind.estimate,
            "Best proved bound": row.best.value,
            "Times the rate": row.best.value / row.rate.estimate,
            "With the blind rate's interval": row.best.high / row.rate.estimate,
            "Target": TARGETS.get((row.law, int(row.lam))),
            "From": f"{row.best.claim} {row.best.clause or ''}",
        }
        for row in curves.rows
        if row.best
    ]
    print(f"C = {curves.chance.estimate:.4f}, {curves.conditions.largest_gradient}\n")
    print(tabulate(lines, "keys", "github", floatfmt=".3g"), end="\n\n")
    setup = AttackSetup(model, x, y, RHO)
    for name, law in least_useful_scales(setup).items():
        kept = labels_kept(setup, law, 0)
        print(f"{name} starts at {law}, where equation (4) keeps {kept:.1%} of the labels.")


if __name__ == "__main__":
    main()
