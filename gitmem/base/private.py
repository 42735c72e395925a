"""Find and hide the text that a user wrapped in <private> tags."""

import re

from gitmem.base.text import Span

TAG = r"(?ai:</?private>)"
PRIVATE = "[PRIVATE]"

# What stands before the argument of a generic type: its name, or the mark left where that was cut or hidden.
_TYPE_NAME_END = r"(?a)(?:\w|::|…|[A-Z]{2}\])\Z"


def private_spans(text: str) -> list[Span]:
    """Return the start and end of each outermost block, tags included. An unclosed one runs to the end.

    A generic type, such as `PKey<Private>`, opens a block only if a closing tag is left over for it.
    """
    if "<" not in text:
        return []
    spans: list[Span] = []
    opened: list[int] = []
    types: list[int] = []
    for tag in re.finditer(TAG, text):
        at = tag.start()
        if tag[0] == "<Private>" and not opened and re.search(_TYPE_NAME_END, text[max(0, at - 3) : at]):
            types.append(at)
        elif "/" not in tag[0]:
            opened.append(at)
        elif opened or types:
            start = (opened or types).pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, tag.end()))
    if opened:
        return [*(span for span in spans if span[0] < opened[0]), (opened[0], len(text))]
    return spans


def has_tag(text: str) -> bool:
    """Return whether a private block starts or ends in the text."""
    return "</private>" in text.lower() or bool(private_spans(text))


def _replaced(text: str, marker: str, per_line: str) -> str:
    public, position = [], 0
    for start, end in private_spans(text):
        public += [text[position:start], marker, per_line * text.count("\n", start, end)]
        position = end
    return "".join([*public, text[position:]])


def hide_private(text: str, marker: str = PRIVATE) -> str:
    """Replace each private block by the marker."""
    return _replaced(text, marker, "")


def hide_private_lines(text: str, marker: str = PRIVATE, further: str = f"    {PRIVATE}") -> str:
    """Hide private blocks but keep the line numbers: each later line of a block becomes `further`."""
    return _replaced(text, marker, f"\n{further}")


def keep_private(text: str) -> str:
    """Leave private blocks as they are, for the user's own copy of a text."""
    return text


class PrivateWords:
    """The contents of a chat's private blocks, which the agent often repeats without the tags.

    They are kept as pieces of a bounded length, so a search takes linear time however many there are.
    """

    _SHORTEST, _LONGEST = 4, 32

    def __init__(self) -> None:
        self._pieces: set[str] = set()
        self._lengths: dict[str, set[int]] = {}  # of the pieces that start with the same few characters

    def __len__(self) -> int:
        return len(self._pieces)

    def learn(self, text: str) -> None:
        """Remember the contents of the text's private blocks."""
        for start, end in private_spans(text):
            words = " ".join(re.sub(TAG, "", text[start:end]).split())
            if len(words) < self._SHORTEST:
                continue
            last = max(0, len(words) - self._LONGEST)
            for at in (*range(0, last, self._LONGEST), last):
                piece = words[at : at + self._LONGEST]
                self._pieces.add(piece)
                self._lengths.setdefault(piece[: self._SHORTEST], set()).add(len(piece))

    def repeats(self, text: str) -> list[Span]:
        """Return where the text repeats them, with any spacing between the words. The spans may overlap."""
        if not self._pieces:
            return []
        places = [character.start() for character in re.finditer(r"\s+|\S", text)]
        line = re.sub(r"\s+", " ", text)
        places.append(len(text))
        return [
            (places[at], places[at + length])
            for at in range(len(line))
            for length in self._lengths.get(line[at : at + self._SHORTEST], ())
            if at + length <= len(line) and line[at : at + length] in self._pieces
        ]
