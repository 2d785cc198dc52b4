"""TeX as MathML, which browsers typeset with no script and no download."""

import html
import unicodedata
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

from relubias.text.wording import split_tex

_ATTRIBUTES = {
    "accent", "columnalign", "displaystyle", "fence", "form", "linethickness",
    "mathvariant", "scriptlevel", "stretchy", "width",
}  # fmt: skip
_SHORT = 50  # letters of TeX
_BREAKS = set("=<>≤≥∧∨⟹⇔")


def math(source: str, large: bool = False) -> Markup:
    try:
        root = convert_to_element(source)
    except Exception:  # the converter has no common base for its errors
        return Markup("<code>{}</code>").format(source)
    shell = Markup('<math displaystyle="{}">{}</math>')
    if len(source) < _SHORT:
        return shell.format(str(large).lower(), Markup("").join(map(_serialised, root)))
    parts = (shell.format(str(large).lower(), body) for body in _wrappable_parts(root))
    return Markup(" ").join(Markup('<span class="math-part">{}</span>').format(p) for p in parts)


def _wrappable_parts(root: Element) -> Iterator[Markup]:
    """Browsers do not break a formula, so it is cut after each outermost relation or connective."""
    terms, part, depth = [term for row in root for term in row], Markup(""), 0
    for term in terms:
        sign = html.unescape(term.text or "")
        depth += (sign in "([{") - (sign in ")]}") if len(sign) == 1 else 0
        part += _serialised(term)
        if not depth and sign in _BREAKS:
            yield Markup("<mrow>{}<mspace></mspace></mrow>").format(part)
            part = Markup("")
    yield Markup("<mrow>{}</mrow>").format(part)


def prose(text: str) -> Markup:
    """Text in which `$…$` is TeX. Everything else is escaped."""
    return Markup("").join(math(part) if tex else escape(part) for tex, part in split_tex(text))


def _serialised(element: Element) -> Markup:
    """The converter's own serialiser lets markup through from inside \\text and \\href."""
    tag, text = element.tag, html.unescape(element.text or "")
    is_sign = len(text) == 1 and (unicodedata.category(text) == "Sm" or text == "·")
    if tag in ("mi", "mo") and is_sign:
        tag = "mi" if text in "∞∇∂" else "mo"
    kept = {key: value for key, value in element.attrib.items() if key in _ATTRIBUTES}
    if text == "|":  # browsers would space it as a relation
        kept |= {"lspace": "0", "rspace": "0"}
    attributes = Markup("").join(Markup(' {}="{}"').format(*pair) for pair in kept.items())
    children = Markup("").join(map(_serialised, element))
    return Markup("<{0}{1}>{2}{3}</{0}>").format(tag, attributes, text, children)
