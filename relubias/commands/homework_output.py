"""What `relubias homework` shows of a network for the nine points."""

import math
from contextlib import nullcontext
from fractions import Fraction
from pathlib import Path
from typing import Any

import sympy

from constructions.nine_points import Assessment, assess, model_answer
from constructions.scenario import load_network
from constructions.typed_input import written
from relubias.commands import terminal
from relubias.commands.defaults import HOMEWORK_PICTURE
from relubias.commands.terminal import say
from theorems.errors import InputError
from theorems.files import reading
from theorems.ledger.homework_1 import FEWEST, LABELS, MARGIN, POINTS
from theorems.outputs import Outputs

_LONGEST_FRACTION = 16


def assess_and_draw(network: Path, out: Path | None) -> tuple[Assessment, Path]:
    named, outputs = out is not None, Outputs(Path())
    out = out or Path(outputs.free_name(HOMEWORK_PICTURE))
    if out.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"--out must end in .png, .pdf or .svg, not {out.name!r}")
    terminal.require_writable(out)
    loaded = load_network(network)
    with reading(network):
        found = assess(loaded)
    from relubias.figures.construction_figures import draw_nine_points

    with nullcontext(out.parent) if named else outputs.writing() as folder:
        draw_nine_points(found, folder / out.name)
    return found, out


def assessment_as_json(found: Assessment) -> dict[str, Any]:
    squared = found.squared_margin
    return {
        "solves": found.solves,
        "fits": not found.wrong,
        "hinge_loss": written(found.loss),
        "margin": None if squared is None else math.sqrt(squared),
        "squared_margin": None if squared is None else written(squared),
        "units": found.units,
        "output_bias": written(found.output_bias),
        "points": [
            {"point": point, "label": label, "output": written(output)}
            for point, label, output in zip(POINTS, LABELS, found.outputs, strict=True)
        ],
    }


def print_assessment(found: Assessment) -> None:
    best, right = model_answer(), len(POINTS) - len(found.wrong)
    terminal.print_table(
        ("", "Your network", "To compare"),
        [
            ("Points right", f"{right} of {len(POINTS)}", "all are asked for"),
            ("Hinge loss", _number(found.loss), "0 is asked for"),
            ("Margin", _margin(found), f"{_margin(best)} is the largest possible ({MARGIN.id})"),
            (
                "Hidden units",
                str(found.units),
                f"{best.units} is the fewest possible ({FEWEST.id})",
            ),
        ],
    )
    say()
    for point, label, output in zip(POINTS, LABELS, found.outputs, strict=True):
        if label * output < 1:
            needed = "at least 1" if label > 0 else "at most -1"
            say(f"At {point} the output is {_number(output)}, and zero loss needs {needed}.")
    if found.output_bias:
        constant = _number(found.output_bias)
        say(f"The output has a bias of {constant}, which the problem's networks do not have.")
        say("A unit with weights 0 and bias 1 can add that constant instead.")
    say(f"It {'solves' if found.solves else 'does not solve'} Problem 1(b).")


def _margin(found: Assessment) -> str:
    if (squared := found.squared_margin) is None:
        return "none"
    root = Fraction(math.isqrt(squared.numerator), math.isqrt(squared.denominator))
    if root**2 == squared:
        return _number(root)
    about = _rounded(sympy.sqrt(squared, evaluate=False))
    return f"√({squared}), {about}" if len(str(squared)) <= _LONGEST_FRACTION else about


def _number(value: Fraction) -> str:
    return str(value) if len(str(value)) <= _LONGEST_FRACTION else _rounded(sympy.Rational(value))


def _rounded(value: sympy.Expr) -> str:
    """Through SymPy, since an exact number may lie beyond the range of floats."""
    return f"about {value.evalf(6)}"
