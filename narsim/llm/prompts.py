"""Put users' texts into a prompt as data."""

from collections.abc import Mapping
from itertools import count

from narsim.llm.chat import Messages


def tagged_chat(instructions: str, texts: Mapping[str, str], question: str) -> Messages:
    """Each text appears word for word between tags of its name, which no text contains and so none closes."""
    valid = [text.encode(errors="replace").decode() for text in texts.values()]  # lone surrogates
    everything = "\n".join(valid).lower()
    choices = ([f"{name}_{number}" if number else name for name in texts] for number in count())
    tags = next(c for c in choices if not any(f"<{t}" in everything or f"</{t}" in everything for t in c))
    blocks = [f"<{tag}>\n{text}\n</{tag}>" for tag, text in zip(tags, valid, strict=True)]
    return [
        {"role": "system", "content": instructions},
        {"role": "user", "content": "\n\n".join([*blocks, question])},
    ]
