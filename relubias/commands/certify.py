"""`relubias certify`."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from constructions import typed_input
from relubias.commands import terminal
from relubias.commands.model_options import (
    HEAD_NAMES,
    Bounds,
    CheckpointPath,
    Device,
    Key,
    ModelName,
    Saturate,
    TestData,
    entries,
    open_for_testing,
    radius_of,
    read_bounds,
)
from relubias.commands.pipes import print_json
from relubias.commands.terminal import Json, Seed, option, say
from relubias.text.wording import percent
from theorems import files, progress
from theorems.errors import InputError, unknown_name

if TYPE_CHECKING:
    from torch import Tensor

    from montecarlo.intervals import Proportion
    from torch_impl.certification.certificates import Certificate
    from torch_impl.runtime.ranges import Range

_ANSWERS = ("certified", "broken", "undecided")


@dataclass(frozen=True)
class CertifyReport:
    """`rows` are the images' places in the test set, and `answers` has a word for each."""

    model: str
    data: str
    head: str
    eps: float
    bounds: str
    seed: int
    confidence: float
    images: int
    clean: "Proportion | None"
    certified: "Proportion | None"
    broken: "Proportion | None"
    undecided: "Proportion | None"
    by_intervals: "Proportion | None"
    rows: list[int]
    answers: list[str]


def certify(
    checkpoint: CheckpointPath,
    data: TestData = None,
    eps: Annotated[str | None, option("The l∞ radius, as in 8/255.", "that of training")] = None,
    bounds: Bounds = None,
    head: Annotated[str, typer.Option(help="bias or output.", metavar="NAME")] = "bias",
    saturate: Saturate = False,
    images: Annotated[
        int | None, option("How many test images, drawn at random.", "all", min=1)
    ] = None,
    intervals_only: Annotated[
        bool, typer.Option("--intervals-only", help="Leave out the slower linear bounds.")
    ] = False,
    attacks: Annotated[
        str | None, option("The audit's attacks to run, or none.", "a quick few", "LIST")
    ] = None,
    out: Annotated[
        Path | None, option("An .npz for each image's answer and breaking input.", "none", "FILE")
    ] = None,
    model: ModelName = None,
    key: Key = None,
    device: Device = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Prove that no move within ε changes an image's label, or find one that does."""
    if head not in HEAD_NAMES:
        raise unknown_name("head", head, HEAD_NAMES)
    asked = None if eps is None else float(typed_input.read_number(eps, "--eps"))
    if out:
        terminal.require_writable(out)
        if out.suffix != ".npz" or out.exists():
            raise InputError(f"--out must name a new .npz file, and {out} is not one")

    from montecarlo.robust_accuracy import CONFIDENCE, proportion, sample_rows
    from torch_impl import certify
    from torch_impl.runtime.devices import choose_device
    from torch_impl.runtime.ranges import read_range, spelled

    place, span = choose_device(device), read_bounds(bounds)
    network, loaded, run = open_for_testing(checkpoint, model, key, data, saturate, span)
    radius, names = radius_of(run) if asked is None else asked, attacks and entries(attacks)
    rows = sample_rows(loaded.test, images or len(loaded.test.y), seed).sort().values
    like = next(network.to(place).parameters(), loaded.test.x)
    x, y = loaded.test.x[rows].to(like), loaded.test.y[rows].to(like.device)
    with progress.display(time_left=True):
        found = certify(
            network,
            x,
            y,
            radius,
            head=head,
            linear_bounds=not intervals_only,
            attacks=None if names is None else [name for name in names if name != "none"],
            seed=seed,
            bounds=span,
        )
    answers = [_ANSWERS[i] for i in (found.broken + 2 * found.undecided).tolist()]
    report = CertifyReport(
        model=str(checkpoint),
        data=data or "digits",
        head=head,
        eps=radius,
        bounds=spelled(read_range(span)),
        seed=seed,
        confidence=CONFIDENCE,
        images=len(rows),
        clean=proportion(found.correct),
        certified=proportion(found.certified),
        broken=proportion(found.broken),
        undecided=proportion(found.undecided),
        by_intervals=proportion(found.by_intervals),
        rows=rows.tolist(),
        answers=answers,
    )
    if out:
        files.write_atomically(out, _archive(found, rows, x, y, radius, read_range(span)))
    if json:
        print_json(report)
    else:
        _print_answers(report, saturate or (run is not None and run.recipe.objective == "ibp"))
        say(f"Wrote {out}" if out else "--out FILE.npz keeps the inputs that break them.")


def _archive(
    found: "Certificate", rows: "Tensor", x: "Tensor", y: "Tensor", eps: float, bounds: "Range"
) -> bytes:
    import numpy as np

    tensors = {"rows": rows, "x": x, "y": y, **vars(found), "undecided": found.undecided}
    arrays: dict[str, Any] = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
    content = io.BytesIO()
    np.savez_compressed(content, format=files.FORMAT, eps=eps, bounds=bounds, **arrays)
    return content.getvalue()


def _print_answers(report: CertifyReport, saturated: bool) -> None:
    shares = dict(zip(_ANSWERS, (report.certified, report.broken, report.undecided), strict=True))
    certified, broken, undecided = map(report.answers.count, _ANSWERS)
    by_intervals, correct = (s.count if s else 0 for s in (report.by_intervals, report.clean))
    total, wrong, by_lines = report.images, report.images - correct, certified - by_intervals
    under = ", under a saturated head," if saturated else ""
    say(
        f"{HEAD_NAMES[report.head]} of {report.model}{under} on {total:,} test images of "
        f"{report.data}, at ε = {report.eps:.4g}.\n"
    )
    remarks = {
        "certified": f"{by_intervals:,} by intervals, {by_lines:,} by linear bounds",
        "broken": f"{wrong:,} wrong when clean, {broken - wrong:,} by attacks",
        "undecided": "",
    }
    terminal.print_table(
        ("Answer", "Images", f"%, at {report.confidence:.0%}", ""),
        (
            (answer, f"{report.answers.count(answer):6,}", percent(share, width=5), remarks[answer])
            for answer, share in shares.items()
        ),
    )
    # Both shares are rounded down, so that the sentence stays true.
    least, fallen = (10_000 * count // total / 10_000 for count in (certified, broken))
    say(f"\nAt least {least:.2%} and at most {1 - fallen:.2%} of these images are robust.")
    if report.head == "bias" and not saturated and undecided > total / 2:
        say("B_F jumps at every gate that is undecided. Try --head output, or --saturate.")
