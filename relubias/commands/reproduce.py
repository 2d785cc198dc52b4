"""`relubias reproduce`."""

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from constructions import files
from relubias.commands import terminal
from relubias.commands.models import Device, open_data
from relubias.commands.terminal import Json, Seed, say
from relubias.experiments import markdown
from relubias.experiments.choices import CHOICES, CIFAR, MNIST, SCALES
from relubias.experiments.stored import FOLDER
from theorems.errors import unknown_name

if TYPE_CHECKING:
    from relubias.experiments.measuring import Measurer
    from relubias.experiments.planning import Plan

_Source = Annotated[
    str | None, typer.Option(help="Where it is.", metavar="PATH", show_default="downloaded")
]


def reproduce(
    targets: Annotated[
        list[str],
        typer.Argument(help="table-1 to table-12, figure-1 to figure-3, findings, or all."),
    ],
    scale: Annotated[str, typer.Option(help="smoke, cpu or full.", metavar="NAME")] = "smoke",
    out: Annotated[Path, typer.Option(help="Each scale gets a folder in this one.")] = FOLDER,
    mnist: _Source = None,
    cifar10: _Source = None,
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
    terminal.require_writable(folder := out / scale, folder=True)

    from relubias.experiments.laboratory import Laboratory
    from relubias.experiments.measuring import Measurer
    from relubias.experiments.planning import plan
    from relubias.experiments.results import TARGETS, result_of
    from torch_impl.devices import choose_device

    for target in targets:
        if target not in (*TARGETS, "all"):
            hint = "choose table-1 to table-12, figure-1 to figure-3, findings, or all"
            raise unknown_name("experiment", target, TARGETS, hint)
    chosen = [target for target in TARGETS if target in targets or "all" in targets]
    lab = Laboratory(
        scale, folder, {MNIST: mnist, CIFAR: cifar10}, open_data, choose_device(device), seed
    )
    measurer = Measurer(lab)
    work = plan(chosen, measurer)
    say(
        f"{len(work.training)} networks to train and {len(work.measuring)} measurements to make on "
        f"{lab.device}: about {timedelta(seconds=round(work.seconds))}.",
        stderr=json or not estimate,
    )
    if estimate:
        if json:
            terminal.print_json({"format": files.FORMAT, "scale": scale, "seconds": work.seconds})
        return
    _carry_out(work, measurer)
    results = [result_of(target, measurer) for target in chosen]
    document = _save(scale, measurer)
    if json:
        terminal.print_json({**document, "results": results})
        return
    for result in results:
        _print_result(result)
    terminal.console().print(f"\n{markdown.LEGEND}")
    say(f"Wrote {folder / 'results.md'}, which also states each choice that the paper leaves open.")


def _carry_out(work: "Plan", measurer: "Measurer") -> None:
    lab, done = measurer.lab, 0.0
    with terminal.progress(time_left=True) as bar:
        task = bar.add_task("", total=work.seconds)
        for network, seconds in work.training.items():
            with terminal.above(bar):
                say(f"training {lab.name(network)}", stderr=True)

            def on_steps(run: Any, start: float = done, seconds: float = seconds) -> None:
                bar.update(task, completed=start + seconds * run.step / run.total_steps)

            lab.model(network, on_steps)
            done += seconds
        for question, seconds in work.measuring.items():
            what = question.attack or question.kind
            bar.update(task, completed=done, description=f"{what} on {lab.name(question.network)}")
            measurer.answer(question)
            done += seconds


def _save(scale: str, measurer: "Measurer") -> dict[str, Any]:
    """The files hold every target that is finished, in this run or an earlier one."""
    import torch

    from relubias.experiments.results import TARGETS, is_finished, result_of
    from relubias.figures.trajectories import save_trajectory

    lab, settings = measurer.lab, measurer.lab.scale
    path = lab.folder / "results.json"
    finished = [result_of(target, measurer) for target in TARGETS if is_finished(target, measurer)]
    method = (
        f"Seed {lab.seed}, torch {torch.__version__} on {lab.device.type}. Epochs and inner steps "
        f"are {settings.epochs[MNIST]} and {settings.inner_steps[MNIST]} on MNIST, and "
        f"{settings.epochs[CIFAR]} and {settings.inner_steps[CIFAR]} on CIFAR-10. Accuracy "
        f"and noise are measured on all test images, attacks on up to {settings.attacked:,}, and "
        f"the audit on up to {settings.audited:,}."
    )
    document = {
        "format": files.FORMAT,
        "scale": scale,
        "seed": lab.seed,
        "method": method,
        "choices": CHOICES,
        "results": finished,
    }
    for result in finished:
        if result.get("example"):
            save_trajectory(result, lab.folder / f"{result['id']}.png")
    files.write_atomically(path, files.json_text(document))
    files.write_atomically(lab.folder / "results.md", markdown.page(document))
    return document


def _print_result(result: dict[str, Any]) -> None:
    say(f"\n{markdown.heading(result)}")
    if "rows" in result:
        columns = result["columns"]
        for start in range(0, len(columns), 4):  # so that a table fits a terminal
            rows = (
                [
                    row["name"],
                    *("\n".join(markdown.cell_lines(c)) for c in row["cells"][start : start + 4]),
                ]
                for row in result["rows"]
            )
            terminal.print_table(["", *columns[start : start + 4]], rows, wraps=4)
    elif "claims" in result:
        terminal.print_table(
            markdown.CLAIM_COLUMNS, map(markdown.claim_cells, result["claims"]), wraps=5
        )
        terminal.say_indented(markdown.CLAIM_RULE)
    else:
        terminal.say_indented(markdown.remark(result))
    if result["differences"]:
        terminal.say_indented(markdown.caveat(result))
