"""Find and hide the text that a user wrapped in <private> tags."""

import re

TAG = r"(?ai:</?private>)"


def private_spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each outermost block, tags included. An unclosed one runs to the end."""
    if "<" not in text:
        return []
    spans = []
    start = depth = 0
    for tag in re.finditer(TAG, text):
        if "/" not in tag[0]:
            if not depth:
                start = tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                spans.append((start, tag.end()))
    if depth:
        spans.append((start, len(text)))
    return spans


def _replaced(text: str, marker: str, per_line: str) -> str:
    public, position = [], 0
    for start, end in private_spans(text):
        public += [text[position:start], marker, per_line * text.count("\n", start, end)]
        position = end
    return "".join([*public, text[position:]])


def hide_private(text: str, marker: str = "[PRIVATE]") -> str:
    """Replace each private block by the marker."""
    return _replaced(text, marker, "")


def hide_private_lines(text: str, marker: str = "[PRIVATE]", further: str = "    [PRIVATE]") -> str:
    """Hide private blocks but keep the line numbers: each later line of a block becomes `further`."""
    return _replaced(text, marker, f"\n{further}")


def keep_private(text: str) -> str:
    """Leave private blocks as they are, for the user's own copy of a text."""
    return text
