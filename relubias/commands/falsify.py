"""`relubias falsify`."""

import os
from itertools import filterfalse
from pathlib import Path
from typing import Annotated

import typer

from relubias.commands import terminal
from relubias.commands.pipes import print_json
from relubias.commands.terminal import ClaimFiles, Json, Seed, say
from theorems import files, progress
from theorems.outputs import numbered_names

_NOTHING = "Finding nothing proves nothing."


def falsify(
    bound: Annotated[
        str,
        typer.Option(
            help="In C, n, m, k, q, mu, lam, theta, blind, G1 and G2, with exp, Phi, g and more.",
            metavar="FORMULA",
        ),
    ],
    law: Annotated[str, typer.Option(help="Such as U, M or gaussian.", metavar="NAME")] = "U",
    attack: Annotated[
        str, typer.Option(help="Any that rate takes, such as direct or multistep.", metavar="NAME")
    ] = "fgsm",
    classes: Annotated[int | None, typer.Option(help="Fix m.", show_default="2 to 10")] = None,
    assume: Annotated[
        list[str] | None,
        typer.Option(help='A hypothesis such as "lam > mu". May be repeated.', metavar="RELATION"),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The witness's file.", show_default="a new witness.json")
    ] = None,
    claims: ClaimFiles = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Search for a network that breaks your bound on a rate. The gradient is below mu/2."""
    from relubias.text.description import describe
    from relubias.verification.claim_files import load_ledger
    from theorems.typed_formulas import conjecture

    claim = conjecture(law, attack, bound, assume or (), classes)
    out = out or Path(next(filterfalse(os.path.lexists, numbered_names("witness.json"))))
    terminal.require_writable(out)
    load_ledger(claims)
    with progress.display() as bar:
        task = bar.add_task("loading", total=None)
        from relubias.verification.counterexamples import search

        found = search(claim, seed, lambda doing: bar.update(task, description=doing))
    verdict, last, witness = found.verdict, found.evidence[-1], found.witness
    if witness:
        scenario = {**witness["scenario"], "bound": bound, "assume": assume or []}
        files.write_atomically(out, files.json_text(scenario) + "\n")
        witness |= {"scenario": scenario, "file": str(out)}
    if json:
        print_json(
            {
                "seed": seed,
                "verdict": verdict,
                "reason": None if witness else f"{found.summary} {_NOTHING}",
                "claim": describe(claim),
                "summary": found.summary,
                "witness": witness,
                "closest": getattr(last, "closest", None),
                "searched": last.searched,
            }
        )
    else:
        terminal.console().print(terminal.styled(verdict), found.summary, sep=": ")
        if witness:
            loaded = "".join(f" --claims {path}" for path in claims or ())
            say(f"Replay it with: relubias rate {out}{loaded}")
        else:
            say(_NOTHING)
    if witness:
        raise typer.Exit(1)
