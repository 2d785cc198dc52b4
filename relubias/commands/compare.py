"""`relubias compare`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from constructions import typed_input
from relubias.commands import setup_options, sweep_files, terminal, trial_options
from relubias.commands.defaults import COMPARE_STEPS, COMPARE_TRIALS
from relubias.commands.model_options import Key, ModelName, entries
from relubias.commands.pipes import print_json
from relubias.commands.terminal import Json, Seed, option
from theorems import progress
from theorems.errors import InputError
from theorems.outputs import Outputs

if TYPE_CHECKING:
    from montecarlo.rates.attack_setup import AttackSetup

_FIGURE = "compare.png"


def compare(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[SCENARIO|MODEL]",
            help="A scenario; or a checkpoint, with --data and --rho.",
            show_default="a small network, trained on the bundled digits",
        ),
    ] = None,
    rho: setup_options.Rho = None,
    classes: Annotated[
        str | None, option("The pair for theorems about two, as in 3,5.", "the closest", "A,B")
    ] = None,
    lam: Annotated[str | None, option("Scales, as in 2,20.", "each panel's own", "LIST")] = None,
    steps: Annotated[int, typer.Option(metavar="K", help="Of Theorem 4.4.")] = COMPARE_STEPS,
    trials: Annotated[
        int | None, option("For each λ; with --precision, the most.", COMPARE_TRIALS, "N", min=1)
    ] = None,
    precision: trial_options.Precision = None,
    data: setup_options.Data = None,
    images: setup_options.Images = None,
    model: ModelName = None,
    key: Key = None,
    device: setup_options.Device = None,
    plot: Annotated[Path | None, option("The figure: PDF, PNG or SVG.", _FIGURE, "FILE")] = None,
    csv: sweep_files.Csv = None,
    latex: sweep_files.Latex = None,
    scheduler: trial_options.Scheduler = None,
    workers: trial_options.Workers = None,
    resume_folder: trial_options.ResumeFolder = trial_options.RESUME_FOLDER,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Draw Theorems 4.1 to 4.6 on your own network, each under its own law and attack."""
    trial_options.check_options(precision, scheduler, workers)
    scales = None if lam is None else typed_input.read_scales(sweep_files.listed(lam), "--lam")
    sweep_files.check(file, plot, csv, latex)
    if file is None:
        opening = _on_digits(rho, device, seed, data=data, images=images, model=model, key=key)
    else:
        opening = setup_options.opener(file, model, key, data, images, rho, device, seed)

    with progress.working("loading"):
        from montecarlo.rates.sampling_plan import SamplingPlan
        from relubias.rates.comparing import ComparisonRequest

        plan, setup = SamplingPlan.asked(trials, precision, COMPARE_TRIALS, seed=seed), opening()
    pair = None if classes is None else _read_classes(classes, setup.class_names)
    whole = ComparisonRequest.of(setup, pair, scales, steps, plan, setup.class_names)
    with progress.display() as bar:
        advance = partial(bar.advance, bar.add_task("sampling", total=whole.trials))
        settings = ["compare", setup.digest, whole.classes, scales, steps, seed, trials, precision]
        with trial_options.runner(
            settings, None, resume_folder, scheduler, workers, advance
        ) as run:
            found = whole.run(run)
    if json:
        print_json(found.as_json())
    else:
        terminal.say(repr(found))
    if plot is None:
        outputs = Outputs(Path())
        name = outputs.free_name(_FIGURE)
        with outputs.writing() as stage:
            found.to_figure(stage / name)
        terminal.say(f"Wrote {name}")
    sweep_files.write((plot, found.to_figure), (csv, found.to_csv), (latex, found.to_latex))


def _on_digits(
    rho: str | None, device: str | None, seed: int, **of_a_model: object
) -> Callable[[], "AttackSetup"]:
    for name, value in of_a_model.items():
        if value is not None:
            raise InputError(f"--{name} goes with a checkpoint, as in `relubias compare MODEL`")
    radius = None if rho is None else typed_input.read_number(rho, "--rho")

    def opening() -> "AttackSetup":
        from montecarlo.sweeps.trained_network import trained_scenario
        from theorems.sizing import PAPER_CLASSES

        scenario = trained_scenario(PAPER_CLASSES, seed)
        scenario = scenario if radius is None else replace(scenario, rho=radius)
        return setup_options.exact_setup(scenario, device)

    return opening


def _read_classes(text: str, names: Sequence[str]) -> list[int]:
    """By name, or else by number."""
    return [
        names.index(entry) if entry in names else typed_input.read_whole(entry, "--classes")
        for entry in entries(text, names)
    ]
