"""Remembered text as a chat is given it: quoted, and within the client's cap."""

import re

from gitmem.base.text import printable


def quote(text: str) -> str:
    """Remembered text can neither start a heading of ours nor close the client's own frame."""
    text = printable(text)
    if "<" in text:
        text = re.sub(r"<(?=/?(?:system-reminder|hook_context))", "‹", text)
    return "".join(f"> {line}\n" for line in text.splitlines() if line.strip())


def fitting(entries: list[str], budget: int) -> list[str]:
    taken: list[str] = []
    for entry in entries:
        budget -= len(entry.encode()) + 1
        if budget < 0:
            break
        taken.append(entry)
    return taken
