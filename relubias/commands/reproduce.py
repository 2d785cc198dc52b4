"""`relubias reproduce`."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relubias.commands import terminal
from relubias.commands.model_options import Device, open_data
from relubias.commands.pipes import print_json
from relubias.commands.terminal import Json, Seed, say
from relubias.experiments.choices import CHOICES, CIFAR, FOLDER, MNIST, SCALES
from theorems import files, progress
from theorems.errors import InputError, unknown_name
from theorems.outputs import Outputs

if TYPE_CHECKING:
    from relubias.experiments.measuring import Evaluator
    from relubias.experiments.planning import Plan
    from relubias.experiments.result_types import AnyResult, Reproduction
    from relubias.experiments.workspace import Workspace

_TARGETS = "table-1 to table-12, figure-1 to figure-3, findings, or all"
_Source = Annotated[
    str | None,
    typer.Option(
        help="Where it is.", metavar="PATH", show_default="downloaded; for smoke, the digits"
    ),
]


def reproduce(
    targets: Annotated[
        list[str],
        typer.Argument(help=f"{_TARGETS}.", metavar="TARGET"),
    ],
    scale: Annotated[str, typer.Option(help=f"{', '.join(SCALES)}.", metavar="NAME")] = "smoke",
    out: Annotated[Path, typer.Option(help="Each scale gets a folder in this one.")] = FOLDER,
    mnist: _Source = None,
    cifar10: _Source = None,
    note: Annotated[
        str | None,
        typer.Option(help="A remark to head the results, as on your data.", metavar="TEXT"),
    ] = None,
    estimate: Annotated[
        bool,
        typer.Option("--estimate", help="Run a few steps of each network, say the time, and stop."),
    ] = False,
    device: Device = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Run the paper's experiments, and set its figures beside ours. Run it again to resume."""
    if scale not in SCALES:
        raise unknown_name("scale", scale, SCALES)
    if "" in (mnist, cifar10):
        raise InputError("--mnist and --cifar10 each take a path, and one is empty")
    terminal.require_writable(folder := out / scale, folder=True)

    from relubias.commands.reproduce_output import print_reproduction
    from relubias.experiments.measuring import Evaluator
    from relubias.experiments.planning import plan
    from relubias.experiments.results import result_of
    from relubias.experiments.workspace import Workspace
    from torch_impl.data.contents import counted
    from torch_impl.runtime.devices import choose_device

    chosen = _chosen_targets(targets, scale)
    workspace = Workspace(
        scale, folder, {MNIST: mnist, CIFAR: cifar10}, open_data, choose_device(device), seed
    )
    evaluator = Evaluator(workspace)
    work = plan(chosen, evaluator)
    say(
        f"{counted(len(work.training), 'network')} to train and "
        f"{counted(len(work.measuring), 'measurement')} to make on {workspace.device}: "
        f"about {timedelta(seconds=round(work.seconds))}.",
        stderr=not estimate,
    )
    if estimate:
        if json:
            print_json({"scale": scale, "seconds": work.seconds})
        return
    document = _begin_document(scale, workspace, chosen)
    document = document if note is None else replace(document, note=note)
    _run_plan(work, evaluator)
    results = [result_of(target, evaluator) for target in chosen]
    written = _save(document, results, folder)
    if json:
        print_json(replace(document, results=results))
        return
    print_reproduction(replace(document, results=results))
    say(f"\nWrote {', '.join(map(str, written))}")


def _chosen_targets(targets: list[str], scale: str) -> list[str]:
    from relubias.experiments.results import TARGETS, metrics_of

    possible = [target for target in TARGETS if metrics_of(target, SCALES[scale].datasets)]
    for target in targets:
        if target not in (*TARGETS, "all"):
            raise unknown_name("experiment", target, TARGETS, f"choose {_TARGETS}")
        if target not in (*possible, "all"):
            raise InputError(
                f"the scale {scale} leaves out the data of {target}; it has {', '.join(possible)}"
            )
    return [target for target in possible if target in targets or "all" in targets]


def _run_plan(work: "Plan", evaluator: "Evaluator") -> None:
    workspace, done = evaluator.workspace, 0.0
    with progress.display(time_left=True) as bar:
        task = bar.add_task("", total=work.seconds)
        for network, seconds in work.training.items():
            with terminal.above(bar):
                say(f"training {workspace.name(network)}", stderr=True)

            def on_steps(run: Any, start: float = done, seconds: float = seconds) -> None:
                bar.update(task, completed=start + seconds * run.step / run.total_steps)

            workspace.model(network, on_steps)
            done += seconds
        if work.measuring:
            with terminal.above(bar):
                say("measuring", stderr=True)
        for metric, seconds in work.measuring.items():
            what = metric.attack or metric.kind
            bar.update(
                task, completed=done, description=f"{what} on {workspace.name(metric.network)}"
            )
            evaluator.counts(metric)
            done += seconds


def _begin_document(scale: str, workspace: "Workspace", targets: list[str]) -> "Reproduction":
    from relubias.experiments.result_files import with_earlier_results
    from relubias.experiments.result_types import Reproduction
    from relubias.experiments.results import metrics_of

    datasets = workspace.scale.datasets
    used = {metric.network.data for target in targets for metric in metrics_of(target, datasets)}
    document = Reproduction(
        scale=scale,
        seed=workspace.seed,
        method=workspace.method(),
        versions=workspace.versions,
        data={name: workspace.data_digest(name) for name in sorted(used)},
        note="",
        choices=CHOICES,
        results=[],
    )
    return with_earlier_results(document, workspace.folder)


def _save(document: "Reproduction", results: list["AnyResult"], folder: Path) -> list[Path]:
    """The files keep the targets of earlier runs too. Returns those that a reader would open."""
    from relubias.experiments.result_files import save_results
    from relubias.experiments.result_types import FigureResult
    from relubias.experiments.results import TARGETS
    from relubias.figures.trajectory_figure import save_trajectory

    figures = {f"{r.id}.png": r for r in results if isinstance(r, FigureResult) and r.example}
    by_id = {result.id: result for result in (*document.results, *results)}
    outputs, names = Outputs(folder), ("results.json", "results.md", *figures)
    if changed := [folder / name for name in names if not outputs.is_free(name)]:
        aside = files.set_aside(folder, changed)
        say(f"note: {changed[0]} is not as relubias wrote it, and is now in {aside}", stderr=True)
    with outputs.writing() as stage:
        for name, result in figures.items():
            save_trajectory(result, stage / name)
        save_results(replace(document, results=[by_id[t] for t in TARGETS if t in by_id]), stage)
    return [folder / name for name in names[1:]]
