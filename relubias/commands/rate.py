"""`relubias rate`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from constructions import typed_input
from relubias.commands import setup_options, sweep_files, terminal, trial_options
from relubias.commands.defaults import RATE_TRIALS
from relubias.commands.model_options import Key, ModelName, entries
from relubias.commands.pipes import print_json
from relubias.commands.terminal import ClaimFiles, Json, Seed, option
from theorems import progress


def rate(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="SCENARIO|MODEL",
            help="A JSON file of layers, points, labels and rho; or a checkpoint, with --data.",
        ),
    ],
    law: Annotated[
        str | None, option("U, M, gaussian, laplace, logistic, or several.", "U", "LIST")
    ] = None,
    attack: Annotated[str | None, option("Any that sees F, such as pgd.", "fgsm", "NAME")] = None,
    steps: Annotated[int | None, option("The attack's steps.", "its usual number", "K")] = None,
    queries: Annotated[
        str | None, option("Budgets, as in 1,4,16, of an attack that has one.", "its own", "LIST")
    ] = None,
    fresh_masks: Annotated[
        bool, typer.Option("--fresh-masks", help="Answer each query under a new mask.")
    ] = False,
    clip: Annotated[
        bool, typer.Option("--clip", help="Keep every step within [0, 1], and chance too.")
    ] = False,
    step_size: Annotated[str | None, option("Of each step.", "the attack's usual one")] = None,
    norm: Annotated[str | None, option("Of --rho: linf or l2.", "linf", "NAME")] = None,
    lam: Annotated[
        str | None, option("Scales, as in 2,20.", "where the rate and the best bound fall", "LIST")
    ] = None,
    rho: setup_options.Rho = None,
    mu: Annotated[str | None, option("The bounds' μ.", "the least allowed")] = None,
    trials: Annotated[
        int | None, option("For each λ; with --precision, the most.", RATE_TRIALS, "N", min=1)
    ] = None,
    precision: trial_options.Precision = None,
    data: setup_options.Data = None,
    images: setup_options.Images = None,
    model: ModelName = None,
    key: Key = None,
    device: setup_options.Device = None,
    plot: Annotated[
        Path | None, typer.Option(help="Save a figure, as PDF, PNG or SVG.", metavar="FILE")
    ] = None,
    csv: sweep_files.Csv = None,
    latex: sweep_files.Latex = None,
    all_bounds: Annotated[
        bool, typer.Option("--all-bounds", help="Show every bound, and not just the best.")
    ] = False,
    claims: ClaimFiles = None,
    scheduler: trial_options.Scheduler = None,
    workers: trial_options.Workers = None,
    resume_folder: trial_options.ResumeFolder = trial_options.RESUME_FOLDER,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Measure an attack on your own network, against chance and each bound that applies."""
    from relubias.verification.claim_files import load_ledger
    from theorems.claims import RateBound

    trial_options.check_options(precision, scheduler, workers)
    scales = None if lam is None else typed_input.read_scales(sweep_files.listed(lam), "--lam")
    budgets = None
    if queries is not None:
        budgets = [
            typed_input.read_whole(each, "--queries") for each in sweep_files.listed(queries)
        ]
    bounds_mu = None if mu is None else typed_input.read_positive(mu, "--mu")
    sweep_files.check(file, plot, csv, latex)
    opening = setup_options.opener(file, model, key, data, images, rho, device, seed)
    own = [claim for claim in load_ledger(claims)[1] if isinstance(claim, RateBound)]

    with progress.working("loading"):
        from montecarlo.laws import law_names
        from montecarlo.rates.sampling_plan import SamplingPlan
        from relubias.commands.rate_output import print_sweep
        from relubias.rates.sweep_request import SweepRequest, choose_attacks

        plan, setup = SamplingPlan.asked(trials, precision, RATE_TRIALS, seed=seed), opening()
    chosen = choose_attacks(setup, attack, steps, budgets, norm, fresh_masks, clip, step_size)
    if data and setup.rho > 1 and chosen[0].norm == "linf":
        terminal.say(f"warning: images lie in [0, 1]; did you mean --rho {rho}/255?", stderr=True)
    laws = entries(law, law_names()) if law else None
    sweep = SweepRequest.of(setup, laws, chosen, scales, bounds_mu, own, plan)
    with progress.display() as bar:
        advance = partial(bar.advance, bar.add_task("sampling", total=sweep.trials))
        names = [each.name for each in sweep.laws]
        settings: list[object] = ["rate", setup.digest, names, sweep.scales, seed]
        settings += [(a.full_name, a.steps, a.queries, a.step_size) for a in chosen]
        settings += [plan.trials, precision]
        with trial_options.runner(
            settings, claims, resume_folder, scheduler, workers, advance
        ) as runner:
            curves = sweep.run(runner, with_uniformity=json or all_bounds)
    if json:
        about = {"model": file, "data": data, "bias_accuracy": curves.bias_accuracy}
        print_json(curves.as_json() | (about if data else {}))
    else:
        if data:
            terminal.say(
                f"{file} on test images of {data}. "
                f"The bias part is right on {curves.bias_accuracy:.1%} of them."
            )
        print_sweep(curves, all_bounds)
    sweep_files.write(
        (plot, partial(curves.to_figure, all_bounds=all_bounds)),
        (csv, curves.to_csv),
        (latex, partial(curves.to_latex, all_bounds=all_bounds)),
    )
