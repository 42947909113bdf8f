"""What comes along when a story is copied from a web page, Wikipedia or Project Gutenberg."""

import html
import re
from html.entities import html5

_UNSEEN = re.compile(
    r"<(head|script|style|noscript|nav|footer|svg|ref)(?:\s[^<>]*)?(?<!/)>(?:(?!<\1\b).)*?</\1\s*>"
    r"|<sup\s[^<>]*reference[^<>]*>(?:(?!<sup\b).)*?</sup>|<!--(?:(?!<!--).)*?-->|<[!?](?:doctype|xml)[^<>]*>",
    re.IGNORECASE | re.DOTALL,
)
_TAG = re.compile(
    r"""</?([a-z][\w:-]*+)((?:\s++[\w:-]++(?:\s*=\s*(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++))?)*+)\s*/?>""",
    re.IGNORECASE,
)
_BREAKS = re.compile(r"p|br|hr|div|li|[uod]l|d[dt]|h[1-6]|t[rdh]|html|body|blockquote|pre")
_BOXES = ("table", "section", "article", "header", "main", "aside", "title", "figure", "figcaption", "center")
_ENTITY = re.compile(r"&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{2,31};)")

_NUMBER = r"\[[1-9]\d{0,2}(?:[,\u2013-]\s*\d{1,3})*\]"
_NAMED = (
    r"\[(?i:(?:note|nb|n|fn|lower-alpha)\s+\d{1,3}|edit(?:\s+source|\s*\|\s*edit\s+source)?|update|dead\s+link"
    r"|(?:[a-z-]+\s+){0,2}(?:citations?|clarification|sources?|verification|explanation|page)\s+needed"
    r"|failed\s+verification|not\s+in\s+citation\s+given|dubious(?:\s+\u2013\s+discuss)?|vague|clarify"
    r"|(?:who|when|where|which|why|how|by\s+whom|according\s+to\s+whom|original\s+research"
    r"|(?:unreliable|self-published)\s+source)\?)\]"
)
_MORE = rf"(?:{_NUMBER}|{_NAMED}|\[[a-z]\])*+"
# A bare number or letter is a note mark only where one would stand, so that "room [12]" and "walk[s]" stay.
_NOTE_MARKS = re.compile(
    rf"""(?:(?<=[.,;:!?)])|(?<=[\w.,;!?]["']))(?:{_NUMBER}|\[[a-z]\](?!\w)){_MORE}(?::\s?\d+(?:\u2013\d+)?)?"""
    rf"""|(?:(?<=[.!?])|(?<=[.!?]["']))(?:\s++{_NUMBER}{_MORE})+"""
    rf"|(?<=\w\w)(?:{_NUMBER}|\[[abc]\](?!\w)){_MORE}"
    rf"|(?<!\s)\s*+{_NAMED}{_MORE}"
)

_BOOK = r"OF\s+(?:TH(?:E|IS)\s+)?(?:COPYRIGHTED\s+)?PROJECT\s+GUTENBERG"
_BOOK_START = re.compile(
    rf"(?:\*\*\*\s*START\s+{_BOOK}[^*]{{0,500}}\*{{3,}}|\*END\W+THE\s+SMALL\s+PRINT[^*]{{0,200}}\*END\*)"
    r"(?:\s*(?:Produced|E-?text\s+prepared|Transcribed)\s+(?:by|from)\s.{0,500}?(?:\r?\n[ \t]*){2})?",
    re.IGNORECASE | re.DOTALL,
)
_BOOK_END = re.compile(
    rf"(?i:\*{{3,9}}\s*END\s+{_BOOK}|End\s+{_BOOK}\s+E-?(?:book|text)|START:\s+FULL\s+LICENSE)"
    r"|End\s+of\s+Project\s+Gutenberg's"
)


def _without_html(text: str) -> str:
    """Words in angle brackets are a tag only if they are closed, have an attribute or break the line."""
    if "<" in text:
        text = _UNSEEN.sub("", text)
        closed = {name.lower() for name in re.findall(r"</([\w:-]+)\s*>", text)}

        def blank(tag: re.Match[str]) -> str:
            name = tag[1].lower()
            breaks = _BREAKS.fullmatch(name)
            if "=" in tag[2] or tag[0].endswith("/>") or name in closed or (breaks and not tag[2]):
                return " " if breaks or name in _BOXES else ""
            return tag[0]

        text = _TAG.sub(blank, text)
    return _ENTITY.sub(lambda it: html.unescape(it[0]) if it[1][0] == "#" else html5.get(it[1], it[0]), text)


def _without_licence(text: str) -> str:
    if "gutenberg" not in text.lower():
        return text
    return _BOOK_END.split(_BOOK_START.split(text, maxsplit=1)[-1], maxsplit=1)[0]


def _without_note_marks(text: str) -> str:
    return _NOTE_MARKS.sub("", text) if "[" in text else text


_STEPS = {
    "HTML": _without_html,
    "Project Gutenberg's header and licence": _without_licence,
    "note marks such as [1]": _without_note_marks,
}


def strip_markup(text: str) -> tuple[str, list[str]]:
    """The text alone, and the kinds of markup that it had."""
    removed = []
    for kind, step in _STEPS.items():
        if (bare := step(text)) != text:
            text = bare
            removed.append(kind)
    return text, removed
