"""`relubias homework`."""

from pathlib import Path
from typing import Annotated

import typer

from relubias.commands.defaults import HOMEWORK_PICTURE
from relubias.commands.pipes import print_json
from relubias.commands.terminal import Json, option, say
from theorems.errors import InputError
from theorems.files import reading


def homework(
    network: Annotated[Path | None, typer.Argument(help="A JSON file with its two layers.")] = None,
    answers: Annotated[
        Path | None, typer.Option(help="Your formulas, as in examples/answers.ini.", metavar="FILE")
    ] = None,
    out: Annotated[
        Path | None, option("The picture: PNG, PDF or SVG.", HOMEWORK_PICTURE, "FILE")
    ] = None,
    json: Json = False,
) -> None:
    """Check your own answers to the problem set: a network for the nine points, and formulas."""
    from relubias.commands.homework_output import (
        assess_and_draw,
        assessment_as_json,
        print_assessment,
    )
    from theorems.homework_answers import NETWORK, mark, read_answers

    given = {} if answers is None else read_answers(answers)
    if answers is not None and NETWORK in given:
        if network is not None:
            raise InputError(f"{answers} names a network too; give only one")
        network = answers.parent / given.pop(NETWORK)
    if network is None and not given:
        raise InputError("give a network for Problem 1(b), or --answers, or both")
    if network is None and out is not None:
        raise InputError("--out is for the picture of a network, and none is given")
    with reading(answers or ""):
        marks = [mark(*key, text) for key, text in given.items()]
    document, found = {}, None
    if network is not None:
        found, out = assess_and_draw(network, out)
        document = {**assessment_as_json(found), "picture": str(out)}
    if json:
        print_json(document | ({"answers": marks} if marks else {}))
    else:
        if found:
            print_assessment(found)
            say(f"Picture: {out}" + "\n" * bool(marks))
        for each in marks:
            why = f": {each.reason}" if each.reason else ""
            say(f"{each.part}, {each.name} is {each.verdict}{why}.")
    if (found and not found.solves) or any(each.verdict != "right" for each in marks):
        raise typer.Exit(1)
