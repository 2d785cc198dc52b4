"""A claim as plain data and as plain text, with nothing run."""

import re
from collections import defaultdict
from collections.abc import Mapping
from decimal import ROUND_CEILING, Context
from typing import Any

import sympy
from pylatexenc.latex2text import LatexNodes2Text

from theorems.claims import Claim, RateBound
from theorems.formal.evidence import formal_data
from theorems.formal.settings import existential
from theorems.notation import formula, split_tex, tex

ATTACK_NAMES = {
    "direct": "the direct attack (12)",
    "fgsm": "FGSM (14)",
    "multistep": "the direct attack in k steps (16)",
}


def tidy(text: str) -> str:
    """Without the line breaks and indentation of its source file."""
    return " ".join(str(text).split())


def plain(text: str) -> str:
    """With its TeX spelled in Unicode, for a terminal."""
    parts = split_tex(tidy(text))
    return "".join(_spelled(part) if is_tex else part for is_tex, part in parts)


def _spelled(source: str) -> str:
    grouped = re.sub(r"([_^])\{([^{}]{2,})\}", r"\1(\2)", source)
    return LatexNodes2Text().latex_to_text(grouped)


def formula_data(expression: sympy.Basic) -> dict[str, str]:
    return {"formula": formula(expression), "tex": tex(expression)}


def claim_data(claim: Claim) -> dict[str, Any]:
    found = existential(claim.quantities)
    data: dict[str, Any] = {
        "id": claim.id,
        "title": claim.title,
        "source": claim.source,
        "statement": tidy(claim.statement),
        "hypotheses": _named(claim.hypotheses),
        "conclusion": None if claim.conclusion is None else formula_data(claim.conclusion),
        "false_if": tidy(claim.false_if),
        "true_if": tidy(claim.true_if),
        "repair": claim.repair,
        "notes": [tidy(note) for note in claim.notes],
        "missing": tidy(claim.missing),
        "quantities": [
            {**formula_data(symbol), "meaning": tidy(meaning), "exists": symbol in found}
            for symbol, meaning in claim.quantities.items()
        ],
        "formal": formal_data(claim),
    }
    if isinstance(claim, RateBound):
        data |= {"law": claim.law, "attack": claim.attack, "refines": claim.refines}
        data["masks"] = claim.masks
        data["parameters"] = {s.name: list(map(float, v)) for s, v in claim.parameters.items()}
        data["clauses"] = [
            {"name": c.name, "hypotheses": _named(c.hypotheses), "bound": formula_data(c.bound)}
            for c in claim.clauses
        ]
    return data


def _named(relations: Mapping[str, sympy.Basic]) -> list[dict[str, str]]:
    return [{"name": name, **formula_data(relation)} for name, relation in relations.items()]


def rounded_up(bound: float) -> str:
    """To three digits, so that what is shown is still an upper bound."""
    return f"{Context(prec=3, rounding=ROUND_CEILING).create_decimal(bound):g}"


def percent(share: Mapping[str, Any] | None, width: int = 1) -> str:
    """A share of images from a JSON document, with its interval."""
    if share is None:
        return "no images"
    estimate, low, high = (100 * share[key] for key in ("estimate", "low", "high"))
    return f"{estimate:{width}.1f} [{low:.1f}, {high:.1f}]"


def rate_text(rate: Mapping[str, Any]) -> str:
    """A rate from a JSON document: its fraction if that is short, else with its interval."""
    if rate.get("exact") is None:
        return f"{rate['estimate']:.4g} [{rate['low']:.4g}, {rate['high']:.4g}]"
    if "/" in rate["exact"] and len(rate["exact"]) <= 16:
        return f"{rate['exact']} = {rate['estimate']:.4g}"
    return f"{rate['estimate']:.6g} (exact)"


def bound_name(claim_id: str, refuted: bool, points_left_out: int) -> str:
    """With whatever keeps it from being a guarantee on all the points."""
    remarks = ["refuted"] * refuted + [f"{points_left_out} points left out"] * bool(points_left_out)
    return f"{claim_id} ({', '.join(remarks)})" if remarks else claim_id


def advice(table: Mapping[str, Any]) -> list[str]:
    """From the document of `rate`: what would help each true bound that says nothing in it."""
    telling = {
        (row["law"], entry["claim"])
        for row in table["rows"]
        for entry in row["bounds"]
        if entry["status"] not in ("vacuous", "inapplicable")
    }
    lines, hopeless = [], defaultdict(list)
    for found in table["least_lambda"]:
        if found["reason"]:
            hopeless[found["reason"]].append(found["claim"])
        elif (found["law"], found["claim"]) not in telling:
            least = float(rounded_up(found["lam"]))
            limit = "" if found["limit"] is None else f", and tends to {found['limit']:.3g}"
            lines.append(f"{found['claim']} is below 1 from λ = {least:g}{limit}.")
    lines += [f"{', '.join(dict.fromkeys(names))}: {why}." for why, names in hopeless.items()]
    covered = {found["law"] for found in table["least_lambda"]}
    lines += [
        f"No claim gives a bound for this attack under {law}(λ)."
        for law in table["laws"]
        if law not in covered
    ]
    return lines
