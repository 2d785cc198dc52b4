"""Texts and numbers as the terminal and the report show them."""

import re
from collections.abc import Iterable, Iterator
from decimal import ROUND_CEILING, Context
from typing import TYPE_CHECKING

from pylatexenc.latex2text import LatexNodes2Text

if TYPE_CHECKING:
    from montecarlo.intervals import Interval, Rate

# As in Pandoc, so that "$5 and $6" stays text.
_INLINE_TEX = re.compile(r"\$(?=\S)([^$]+?)(?<=\S)\$(?!\d)")
_ATTACK_NAMES = {
    "direct": "the direct attack (12)",
    "fgsm": "FGSM (14)",
    "multistep": "the direct attack in k steps (16)",
    "direct+blind": "the direct attack (12), shown the mask alone",
    "fgsm+blind": "FGSM (14), shown the mask alone",
    "pgd+clip": "clipped PGD",
    "any": "any attack of one query",
    "any+fresh": "any attack of q queries, each under a fresh mask",
}


def attack_name(name: str) -> str:
    return _ATTACK_NAMES.get(name, name)


def tidy(text: str) -> str:
    """Without the line breaks and indentation of its source file."""
    return " ".join(str(text).split())


def split_tex(text: str) -> Iterator[tuple[bool, str]]:
    """The parts of a text, each with whether it stood between dollar signs."""
    for index, part in enumerate(_INLINE_TEX.split(text)):
        if part:
            yield index % 2 == 1, part


def plain(text: str) -> str:
    """With its TeX spelled in Unicode, for a terminal."""
    parts = split_tex(tidy(text))
    return "".join(_spelled(part) if is_tex else part for is_tex, part in parts)


def _spelled(source: str) -> str:
    grouped = re.sub(r"([_^])\{([^{}]{2,})\}", r"\1(\2)", source)
    return LatexNodes2Text().latex_to_text(grouped)


def rounded_up(bound: float) -> str:
    """To three digits, so that what is shown is still an upper bound."""
    return f"{Context(prec=3, rounding=ROUND_CEILING).create_decimal(str(bound)):g}"


def percent(share: "Interval | None", width: int = 1) -> str:
    """A share of images, with its interval."""
    if share is None:
        return "no images"
    return f"{100 * share.estimate:{width}.1f} [{100 * share.low:.1f}, {100 * share.high:.1f}]"


def rate_text(rate: "Rate") -> str:
    """Its fraction if that is short, else with its interval."""
    if rate.exact is None:
        return f"{rate.estimate:.4g} [{rate.low:.4g}, {rate.high:.4g}]"
    if rate.exact.denominator > 1 and len(str(rate.exact)) <= 16:
        return f"{rate.exact} = {rate.estimate:.4g}"
    return f"{rate.estimate:.6g} (exact)"


def theorem_names(ids: Iterable[str]) -> str:
    """For a reader of the paper: "Theorems 4.3 and 4.6". Any other claim keeps its id."""
    names = list(ids)
    numbers = [found[1] for name in names if (found := re.fullmatch(r"theorem-(4\.\d)", name))]
    if len(numbers) < len(names) or not names:
        return " and ".join(names)
    return f"Theorem{'s' if len(numbers) > 1 else ''} {' and '.join(numbers)}"


def bound_name(claim_id: str, refuted: bool, points_left_out: int) -> str:
    """With whatever keeps it from being a guarantee on all the points."""
    remarks = (["refuted"] if refuted else []) + (
        [f"{points_left_out} points left out"] if points_left_out else []
    )
    return f"{claim_id} ({', '.join(remarks)})" if remarks else claim_id
