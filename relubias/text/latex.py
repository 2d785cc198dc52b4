"""Text as LaTeX source, in ASCII."""

import re
from collections.abc import Iterable

from pylatexenc.latexencode import (
    UnicodeToLatexConversionRule,
    UnicodeToLatexEncoder,
    get_builtin_conversion_rules,
)

from relubias.text.wording import split_tex, tidy

_SIGNS = {"−": "-", "·": r"\cdot", "√": r"\surd", "…": r"\ldots", "∖": r"\setminus", "±": r"\pm"}
_SIGNS |= {"₁": "{}_1", "₂": "{}_2", "ⁿ": "{}^n", "<": "<", ">": ">", "|": "|"}


def _encoder(in_math: bool) -> UnicodeToLatexEncoder:
    signs = {ord(sign): rf"\ensuremath{{{command}}}" for sign, command in _SIGNS.items()}
    return UnicodeToLatexEncoder(
        conversion_rules=[
            UnicodeToLatexConversionRule(0, signs),
            *get_builtin_conversion_rules("defaults"),
        ],
        non_ascii_only=in_math,
        unknown_char_policy="unihex",
        unknown_char_warning=False,
    )


_text, _math = (_encoder(in_math).unicode_to_latex for in_math in (False, True))


def escaped(text: str) -> str:
    """Fit for any argument or cell: a blank line would end it, and `[` be taken for an option."""
    source = _text(re.sub(r"\s+", " ", text))
    return "{}" + source if source.lstrip().startswith(("[", "*")) else source


def prose(text: str) -> str:
    parts = split_tex(tidy(text))
    return "".join(f"${_math(part)}$" if is_tex else escaped(part) for is_tex, part in parts)


def listed(environment: str, items: Iterable[str]) -> str:
    lines = "".join(f"\\item{{}} {item}\n" for item in items)
    return f"\\begin{{{environment}}}\n{lines}\\end{{{environment}}}" if lines else ""
