"""Keeps a spreadsheet from running the text of a CSV cell as a formula."""

import re

_FORMULA = re.compile(r"['\s]*[=+\-@]")  # also behind apostrophes, so that escaping can be undone exactly


def is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text))


def escaped(text: str) -> str:
    return f"'{text}" if is_formula(text) else text


def unescaped(text: str) -> str:
    return text.removeprefix("'") if is_formula(text) else text
