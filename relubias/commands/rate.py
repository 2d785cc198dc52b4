"""`relubias rate`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from constructions import typed_input
from relubias.commands import setup_options, terminal, trial_options
from relubias.commands.defaults import RATE_TRIALS
from relubias.commands.model_options import Key, ModelName, entries
from relubias.commands.pipes import print_json
from relubias.commands.terminal import ClaimFiles, Json, Seed, option
from relubias.verification.claim_files import load_ledger
from theorems import progress
from theorems.claims import RateBound
from theorems.errors import InputError


def _output(help_text: str) -> Any:
    return typer.Option(help=help_text, metavar="FILE")


def rate(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="SCENARIO|MODEL",
            help="A JSON file of layers, points, labels and rho; or a checkpoint, with --data.",
        ),
    ],
    law: Annotated[
        str | None, option("M, U or gaussian, or several: U,gaussian.", "U", "LIST")
    ] = None,
    attack: Annotated[str | None, option("Any that sees F, such as pgd.", "fgsm", "NAME")] = None,
    steps: Annotated[int | None, option("The attack's steps.", "its usual number", "K")] = None,
    queries: Annotated[
        int | None, option("The budget of an attack that has one.", "its own", "Q")
    ] = None,
    fresh_masks: Annotated[
        bool, typer.Option("--fresh-masks", help="Answer each query under a new mask.")
    ] = False,
    norm: Annotated[str | None, option("Of --rho: linf or l2.", "linf", "NAME")] = None,
    lam: Annotated[
        str | None, option("Scales, as in 2,20.", "where the bounds say something", "LIST")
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
    plot: Annotated[Path | None, _output("Save a figure, as PDF, PNG or SVG.")] = None,
    csv: Annotated[Path | None, _output("Save the numbers.")] = None,
    latex: Annotated[Path | None, _output("Save a booktabs table.")] = None,
    claims: ClaimFiles = None,
    scheduler: trial_options.Scheduler = None,
    workers: trial_options.Workers = None,
    resume_folder: trial_options.ResumeFolder = trial_options.RESUME_FOLDER,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Measure an attack on your own network, against chance and each bound that applies."""
    trial_options.check_options(precision, scheduler, workers)
    scales = None if lam is None else typed_input.read_scales(_listed(lam), "--lam")
    bounds_mu = None if mu is None else typed_input.read_positive(mu, "--mu")
    _check_outputs(file, plot, csv, latex)
    opening = setup_options.opener(file, model, key, data, images, rho, device, seed)
    own = [claim for claim in load_ledger(claims)[1] if isinstance(claim, RateBound)]

    with progress.working("loading"):
        from montecarlo.laws import law_names
        from montecarlo.rates.sampling_plan import SamplingPlan
        from relubias.commands.rate_output import print_sweep
        from relubias.rates.sweep_request import SweepRequest, choose_attack

        plan, setup = SamplingPlan.asked(trials, precision, RATE_TRIALS, seed=seed), opening()
    chosen = choose_attack(setup, attack, steps, queries, norm, fresh_masks)
    if data and setup.rho > 1 and chosen.norm == "linf":
        terminal.say(f"warning: images lie in [0, 1]; did you mean --rho {rho}/255?", stderr=True)
    laws = entries(law, law_names()) if law else None
    sweep = SweepRequest.of(setup, laws, chosen, scales, bounds_mu, own, plan)
    with progress.display() as bar:
        advance = partial(bar.advance, bar.add_task("sampling", total=sweep.trials))
        names = [each.name for each in sweep.laws]
        settings: list[object] = ["rate", setup.digest, names, sweep.scales, seed]
        settings += [chosen.full_name, chosen.steps, chosen.queries, plan.trials, precision]
        with trial_options.runner(
            settings, claims, resume_folder, scheduler, workers, advance
        ) as runner:
            curves = sweep.run(runner)
    if json:
        about = {"model": file, "data": data, "bias_accuracy": curves.bias_accuracy}
        print_json(curves.as_json() | (about if data else {}))
    else:
        if data:
            terminal.say(
                f"{file} on test images of {data}. "
                f"The bias part is right on {curves.bias_accuracy:.1%} of them."
            )
        print_sweep(curves)
    for path, write in ((plot, curves.to_figure), (csv, curves.to_csv), (latex, curves.to_latex)):
        if path:
            write(path)
            terminal.say(f"Wrote {path}")


def _listed(text: str) -> list[str]:
    return [entry.strip() for entry in text.rstrip(", ").split(",")]


def _check_outputs(source: Path, plot: Path | None, *others: Path | None) -> None:
    if plot and plot.suffix.lower() not in (".pdf", ".png", ".svg"):
        raise InputError(f"--plot takes a file that ends in .pdf, .png or .svg, not {plot}")
    taken = {source.resolve()}
    for path in filter(None, (plot, *others)):
        terminal.require_writable(path)
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice, and one file would overwrite the other")
        taken.add(path.resolve())
