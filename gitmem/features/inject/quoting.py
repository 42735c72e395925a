"""Remembered text as a chat is given it: quoted, and within the client's cap."""

import re

from gitmem.adapters.clients.interface import FRAME_TAGS
from gitmem.base.text import printable


def quote(text: str) -> str:
    """Return the text as a quotation, which can neither start a heading nor close the client's frame."""
    text = printable(text)
    if "<" in text:
        text = re.sub(f"<(?=/?(?:{'|'.join(FRAME_TAGS)}))", "‹", text)
    return "".join(f"> {line}\n" for line in text.splitlines() if line.strip())


def fitting(entries: list[str], budget: int) -> list[str]:
    """Return the first entries, as many as fit in `budget` bytes."""
    taken: list[str] = []
    for entry in entries:
        budget -= len(entry.encode()) + 1
        if budget < 0:
            break
        taken.append(entry)
    return taken
