"""`relubias train`."""

import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from constructions import typed_input
from relubias.commands import terminal
from relubias.commands.model_options import DATA_HELP, Device, open_data
from relubias.commands.pipes import print_json
from relubias.commands.terminal import Json, option, say
from theorems import files, progress
from theorems.errors import InputError
from theorems.outputs import Outputs

if TYPE_CHECKING:
    from torch_impl.checkpoints.checkpoint import Epoch
    from torch_impl.training.runs import TrainingRun

_SECONDS_BETWEEN_DRAWINGS = 20
_NOT_THE_RECIPE = ("data", "hold_out", "out", "resume", "overwrite", "device", "json")
_COLUMNS = {
    "output": "F",
    "linear": "W_F",
    "bias": "B_F",
    "output_attacked": "F, PGD",
    "bias_attacked": "B_F, PGD",
    "bias_smoothed": "B_F, smooth",
}
_IBP_COLUMNS = {"output": "clean", "certified": "certified"}

_choice = partial(option, rich_help_panel="Recipe")


def train(
    context: typer.Context,
    data: Annotated[str, typer.Option(help=DATA_HELP, metavar="NAME|PATH")] = "digits",
    out: Annotated[Path, typer.Option(help="The checkpoint.")] = Path("model.safetensors"),
    hold_out: Annotated[
        int | None,
        typer.Option(
            help="Watch the last N training images, and not the test set. Train on the rest.",
            metavar="N",
        ),
    ] = None,
    model: Annotated[
        str | None,
        _choice(
            "mlp, lenet5, lenet5-voting, threshold-cnn, threshold-cnn-wide, paper-mnist, "
            "paper-cifar10, vgg19, vgg19-narrow, resnet18, resnet18-narrow, or "
            "package.module:factory.",
            "lenet5",
            "NAME",
        ),
    ] = None,
    objective: Annotated[
        str | None, _choice("plain, adversarial, bias, trades, first-order or ibp.", "bias", "NAME")
    ] = None,
    eps: Annotated[str | None, _choice("The l∞ radius.", "0.1; 8/255 for colour photos")] = None,
    epochs: Annotated[
        int | None, _choice("Passes over the data.", "10; more on small sets")
    ] = None,
    batch_size: Annotated[int | None, _choice("Over all processes together.", "128")] = None,
    learning_rate: Annotated[float | None, _choice("Adam's, at its peak.", "0.003")] = None,
    ramp: Annotated[
        float | None, _choice("The fraction of the run over which ε grows.", "0.4")
    ] = None,
    inner: Annotated[
        str | None,
        _choice(
            "What the inner attack of (6) climbs: output, smoothed or alternate.", "output", "NAME"
        ),
    ] = None,
    inner_steps: Annotated[int | None, _choice("Steps of the inner attack.", "5")] = None,
    dimming: Annotated[
        float | None, _choice("The fraction of images that the inner attack must darken.", "0")
    ] = None,
    gamma: Annotated[float | None, _choice("The weight of F's loss in (6).", "1")] = None,
    beta: Annotated[float | None, _choice("The weight of the divergence in TRADES.", "6")] = None,
    gates: Annotated[
        str | None, _choice("In B's backward pass: sigmoid or hard.", "sigmoid", "NAME")
    ] = None,
    softness: Annotated[float | None, _choice("The sigmoids' relative temperature.", "0.3")] = None,
    augment: Annotated[
        str | None,
        _choice("none, nudge, shift or shift-flip.", "shift-flip for colour photos", "NAME"),
    ] = None,
    precision: Annotated[
        str | None,
        _choice("mixed (for F alone, on CUDA), bfloat16 (CPUs too) or float32.", "mixed", "NAME"),
    ] = None,
    seed: Annotated[int | None, _choice("Every random number descends from this.", "0")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from --out, if it exists.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace --out.")] = False,
    device: Device = None,
    json: Json = False,
) -> None:
    """Train a network, with or without a usable bias part. Under torchrun it uses DDP."""
    asked = {k: v for k, v in context.params.items() if v is not None and k not in _NOT_THE_RECIPE}
    if eps is not None:
        asked["eps"] = float(typed_input.read_number(eps, "--eps"))
    typed = set(asked)
    terminal.require_writable(out)
    if out.suffix in (".pt", ".pth", ".npz") or (
        out.exists() and out.resolve() == Path(data).resolve()
    ):
        raise InputError(f"a checkpoint is a safetensors file of its own; do not name it {out}")
    if resume and overwrite:
        raise InputError("choose one of --resume and --overwrite")
    if out.exists() and not (resume or overwrite):
        raise InputError(f"{out} exists; go on with --resume, or replace it with --overwrite")

    from torch_impl.checkpoints.checkpoint import read_checkpoint, trusted_model
    from torch_impl.runtime.devices import choose_device
    from torch_impl.training.recipe import Recipe
    from torch_impl.training.runs import TrainingRun
    from torch_impl.training.world import process_group

    resumed = read_checkpoint(out) if resume and out.exists() else None
    if resume and not resumed:
        say(f"note: there is no {out} yet, so the run starts afresh", stderr=True)
    if resumed and resumed.run:
        with files.reading(out):
            asked = {
                **asdict(resumed.run.recipe),
                "model": model or trusted_model(resumed.run),
                **asked,
            }
    recipe = Recipe(**asked)
    for name in sorted(typed & recipe.unused_choices()):
        flag = f"--{name.replace('_', '-')}"
        say(f"warning: {flag} has no effect with the objective {recipe.objective}", stderr=True)
    with process_group(choose_device(device)) as world:
        opened = open_data(data, quiet=world.rank > 0)
        opened = opened if hold_out is None else opened.holding_out(hold_out)
        training = TrainingRun(recipe, opened, out, world, resumed)
        if world.rank > 0:
            training.finish()
            return
        where = f"{world.device}" + (f" and {world.size - 1} more" if world.size > 1 else "")
        if training.precision != "float32":
            where += f", with F in {training.precision}"
        elif training.run.recipe.precision == "bfloat16":
            where += ", in float32, since bfloat16 is not to be had here"
        curves = _train_with_progress(training, out, where)
    if json:
        run = asdict(training.run)
        shown = {key: run[key] for key in ("recipe", "classes", "history")}
        print_json({"model": str(out), "curves": str(curves), **shown})
    else:
        command = "certify" if recipe.objective == "ibp" else "audit"
        say(f"Saved {out} and {curves}. `relubias {command}` measures its robustness.")


def _train_with_progress(training: "TrainingRun", out: Path, where: str) -> Path:
    from relubias.figures.training_figure import save_curves
    from torch_impl.data.contents import counted

    run, recipe = training.run, training.run.recipe
    outputs = Outputs(out.parent)
    curves = outputs.free_name(f"{out.stem}-curves.png")

    def draw() -> None:
        with outputs.writing() as stage:
            save_curves(run.history, recipe.eps or 0, stage / curves)

    radius = "" if recipe.objective == "plain" else f" at ε = {recipe.eps:.4g}"
    resumed = f", resumed at step {run.step:,}" if run.step else ""
    say(
        f"{recipe.model}, objective {recipe.objective}{radius}: "
        f"{counted(recipe.epochs or 1, 'epoch')}, {run.total_steps:,} steps on {where}{resumed}."
    )
    columns = _IBP_COLUMNS if recipe.objective == "ibp" else _COLUMNS
    how = "certified" if "certified" in columns else "under attack"
    say(f"Accuracy in % on held-out images, clean and {how} at ε = {recipe.eps:.4g}:")
    say("epoch     loss  " + "  ".join(f"{name:>6}" for name in columns.values()) + "     left")
    for measured in run.history:
        say(_epoch_line(measured, columns))
    drawn_at = time.monotonic()
    countdown = terminal.Countdown(run.step, run.total_steps)
    with progress.display(time_left=True) as bar:
        task = bar.add_task("training", total=run.total_steps, completed=run.step)

        def on_epoch(measured: "Epoch") -> None:
            nonlocal drawn_at
            with terminal.above(bar):
                say(f"{_epoch_line(measured, columns)}  {countdown.left(run.step):>7}")
            if time.monotonic() - drawn_at > _SECONDS_BETWEEN_DRAWINGS:
                draw()
                drawn_at = time.monotonic()

        try:
            training.finish(lambda run: bar.update(task, completed=run.step), on_epoch)
        except KeyboardInterrupt:
            bar.stop()
            say(f"{training.kept}. The same command with --resume goes on.", stderr=True)
            raise
    draw()
    return out.parent / curves


def _epoch_line(measured: "Epoch", columns: dict[str, str]) -> str:
    cells = []
    for key, name in columns.items():
        text = f"{100 * share:.2f}" if isinstance(share := measured.get(key), int | float) else "-"
        cells.append(text.rjust(max(len(name), 6)))
    return f"{measured['epoch']:5}  {measured['loss']:7.4g}  " + "  ".join(cells)
