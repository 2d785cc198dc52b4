"""`relubias construct`."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from constructions import typed_input
from constructions.existence import DEFAULT_EPSILON
from relubias.commands import terminal
from relubias.commands.model_options import entries
from relubias.commands.pipes import print_json
from relubias.commands.terminal import Json, option, say
from relubias.text.wording import rounded_up
from theorems import files, progress
from theorems.errors import InputError
from theorems.outputs import Outputs

if TYPE_CHECKING:
    from constructions.existence.construction import Construction
    from constructions.point_files import PointTable

_USUAL_FILE = "network.json"


def construct(
    source: Annotated[Path, typer.Argument(help="Labelled points (CSV), or regions (JSON).")],
    out: Annotated[
        Path | None, option("The network. Its picture goes beside it.", _USUAL_FILE, "FILE")
    ] = None,
    epsilon: Annotated[
        str, typer.Option(metavar="NUMBER", help="For regions: the volume that may be wrong.")
    ] = str(float(DEFAULT_EPSILON)),
    rescale: Annotated[
        bool, typer.Option("--rescale", help="Map the input into the cube.")
    ] = False,
    deep: Annotated[
        bool, typer.Option("--deep", help="For boxes: two hidden layers, and any ε.")
    ] = False,
    label: Annotated[
        str | None,
        option("The labels' column, by heading or number.", "label, or the last", "NAME"),
    ] = None,
    ignore: Annotated[str | None, option("Columns to leave out.", "none", "LIST")] = None,
    json: Json = False,
) -> None:
    """Build a ReLU network whose bias part classifies your points or regions (Theorem 2.1)."""
    from constructions.existence.labelling import notes_on_case
    from constructions.existence.regions import construct_for_regions
    from constructions.point_files import parse_points

    allowed = typed_input.read_positive(epsilon, "--epsilon")
    named, out = out is not None, out or Path(_USUAL_FILE)
    outputs = Outputs(out.parent)
    terminal.require_writable(out)
    if os.path.exists(out) and os.path.exists(source) and out.samefile(source):
        raise InputError(f"--out would overwrite the input {source}")
    if out.suffix.lower() == ".png":
        raise InputError("--out names the network's JSON file; the picture takes the ending .png")
    if not named:
        outputs.require_free([out.name])
    notes: Sequence[str] = ()
    with progress.working("building and certifying"), files.reading(source):
        text = files.read_text(source)
        if source.suffix.lower() == ".json" or text.lstrip().startswith("{"):
            if label is not None or ignore is not None:
                raise InputError("--label and --ignore are for a table of points, not for regions")
            document = typed_input.parse_json(text)
            built = construct_for_regions(document, allowed, deep=deep, rescale=rescale)
        elif deep:
            raise InputError("--deep is for a file of boxes, not of points")
        else:
            table = parse_points(text, label, entries(ignore or ""))
            built, notes = _for_table(table, rescale), table.notes
    notes = [*notes, *notes_on_case(built.classes)]
    picture = None
    with progress.working("saving, drawing and checking"):
        with nullcontext(out.parent) if named else outputs.writing() as folder:
            built.save(folder / out.name)
        if built.network.dimension <= 2 and not files.is_stream(out):
            from relubias.figures.construction_figures import draw_construction

            picture = out.with_name(outputs.free_name(f"{out.stem}.png"))
            with outputs.writing() as folder:
                draw_construction(built, folder / picture.name)
        summary = _summary(built) | {"network": str(out), "picture": picture and str(picture)}
    if json:
        print_json({**summary, "notes": list(notes)})
    else:
        _print_summary(summary, notes)


def _for_table(table: "PointTable", rescale: bool) -> "Construction":
    from constructions.existence.points import construct_for_points

    try:
        return construct_for_points(
            table.points, table.labels, rescale=rescale, places=table.places
        )
    except InputError as cause:  # what was assumed in reading it may be the real cause
        raise InputError(" ".join([f"{cause}.", *table.notes])) from None


def _summary(built: "Construction") -> dict[str, Any]:
    network = built.network
    summary = {
        "n": network.dimension,
        "m": network.classes,
        "hidden_units": [len(layer.bias) for layer in network.layers[:-1]],
        **built.facts(),
    }
    if built.points is not None:
        right = int((network.labels(built.points) == built.labels).sum())
        summary |= {"points": len(built.labels), "right": right}
    return summary


def _print_summary(summary: dict[str, Any], notes: Sequence[str]) -> None:
    for note in notes:
        say(note)
    units = " + ".join(f"{count:,}" for count in summary["hidden_units"])
    say(f"Built a network with n = {summary['n']}, m = {summary['m']} and {units} hidden units.")
    if "points" in summary:
        say(f"Its bias part is right on {summary['right']:,} of {summary['points']:,} points.")
    else:
        volume = rounded_up(summary["wrong_volume"])
        say(f"Certified: its bias part is wrong on a volume of at most {volume}.")
    classes = summary["classes"]
    if classes != list(range(len(classes))):
        listed = ", ".join(f"{index} = {name}" for index, name in enumerate(classes[:12]))
        say(f"Outputs: {listed}{(', …' if len(classes) > 12 else '')}")
    if "rescale" in summary:
        say('Inputs are (v − low) / span, with both under "rescale" in the file.')
    say(f"Network: {summary['network']}")
    if summary["picture"]:
        say(f"Picture: {summary['picture']}")
