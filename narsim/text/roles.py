"""Shallow thematic roles for the plot component (Duluth, section 3.3)."""

from collections.abc import Iterable, Iterator
from typing import Any

from narsim.text.spacy_model import load_parser

_ROLES = {"nsubj": "AGENT", "nsubjpass": "AGENT", "dobj": "PATIENT", "obj": "PATIENT", "pobj": "PATIENT"}


def with_roles(texts: Iterable[str]) -> Iterator[str]:
    """Label agents, patients and actions in place. A name that fills a role gives way to the role."""
    for document in load_parser().pipe(texts, batch_size=16):
        yield "".join(_label(token) for token in document).strip()


def _label(token: Any) -> str:
    role = "ACTION" if token.pos_ == "VERB" else _ROLES.get(token.dep_)
    if token.pos_ == "PROPN" and role:
        return role + token.whitespace_
    if token.pos_ == "PROPN" == token.head.pos_ and token.dep_ == "compound" and token.head.dep_ in _ROLES:
        return ""
    return f"{role} {token.text_with_ws}" if role else token.text_with_ws
