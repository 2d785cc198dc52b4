"""`relubias list` and `relubias show`: the ledger, with nothing run."""

from typing import Annotated

import typer

from relubias.commands.pipes import print_json
from relubias.commands.terminal import (
    ClaimFiles,
    Json,
    print_table,
    styled,
)
from relubias.text.json_output import as_json
from theorems.errors import InputError
from theorems.expected import EXPECTED


def list_claims(claims: ClaimFiles = None, json: Json = False) -> None:
    """List every claim, with the verdict that `verify` is expected to reach."""
    from relubias.text.description import describe
    from relubias.verification.claim_files import load_ledger

    ledger = load_ledger(claims)[0]
    if json:
        rows = [{**as_json(describe(c)), "expected": EXPECTED.get(c.id)} for c in ledger.values()]
        print_json({"claims": rows})
        return
    print_table(
        ("Claim", "Expected", "What it says"),
        ((c.id, styled(EXPECTED.get(c.id, "")), c.title) for c in ledger.values()),
    )


def show(
    ids: Annotated[
        list[str],
        typer.Argument(metavar="ID", help="Ids from `relubias list`, or patterns like 'lemma*'."),
    ],
    claims: ClaimFiles = None,
    latex: Annotated[bool, typer.Option("--latex", help="Print one LaTeX document.")] = False,
    coq: Annotated[
        bool, typer.Option("--coq", help="Print a Coq file that states each, ready for a proof.")
    ] = False,
    json: Json = False,
) -> None:
    """Explain claims: their hypotheses, conclusions, proofs and witnesses."""
    from relubias.commands.show_output import described_as_json, explain, print_coq
    from relubias.text.description import describe
    from relubias.verification.claim_files import load_ledger
    from theorems.ledger import is_pattern

    ledger = load_ledger(claims)[0]
    wanted = ledger.matching(ids)
    if latex + coq + json > 1:
        raise InputError("choose one of --latex, --coq and --json")
    if coq:
        print_coq(wanted, ledger)
    elif latex:
        from relubias.text.latex_sheet import latex_sheet

        print(latex_sheet(wanted, ledger))
    elif json:
        # The form of the document follows the arguments, and not how many claims happen to match.
        single = len(ids) == 1 and not is_pattern(ids[0])
        entries = [described_as_json(describe(claim)) for claim in wanted]
        print_json({**(entries[0] if single else {"claims": entries})})
    else:
        for claim in wanted:
            if claim is not wanted[0]:
                print("\n")
            explain(describe(claim))
