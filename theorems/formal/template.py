"""A Coq file that states a claim, for its author to prove."""

import re
from collections.abc import Iterable
from pathlib import Path

from theorems.claims import Claim
from theorems.formal.building import OURS
from theorems.formal.kernel import module_with
from theorems.formal.own_setting import definitions_of
from theorems.formal.statements import formal_statement, trusted_files


def coq_template(claim: Claim, premises: Iterable[Claim] = ()) -> str:
    """It imports the toolkit's theorems for the claims that the written proof uses."""
    name = claim.formal.theorem if claim.formal else re.sub(r"\W", "_", claim.id, flags=re.ASCII)
    name = name if name[0].isalpha() else f"claim_{name}"
    ours = (c.formal.theorem for c in premises if c.formal and c.formal.file is None)
    modules = [
        trusted_files(claim)[-1],
        *(module_with(theorem, None).removeprefix(f"{OURS}.") for theorem in ours),
    ]
    proving = claim.formal and claim.formal.file
    defining = {Path(d.file).stem for d in definitions_of(claim).values() if d.file != proving}
    lines = [
        f'(* The claim {claim.id} takes formal=Coq("{name}", file=...), with this file\'s name. *)',
        "From Coq Require Import Lia Psatz.",
        f"From {OURS} Require Import {' '.join(dict.fromkeys(modules))}.",
        *(f"Require Import {stem}." for stem in sorted(defining)),
        "",
        f"Theorem {name} : {formal_statement(claim)}.",
        "Proof.",
        "  intros.",
        "Admitted. (* Finish the proof, and end it with Qed. *)",
    ]
    return "\n".join(lines)
