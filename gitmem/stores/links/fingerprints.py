"""Lines of code as fingerprints, by which they are recognised without their text being kept.

A line has a hash, which ignores only whitespace. Each of its words also starts a *run*: a hash of that word
and the next two, across line ends. Runs ignore quotes, commas, brackets and wrapping, as formatters do.
"""

import binascii
import re
import struct
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain, compress, pairwise
from typing import NamedTuple

from gitmem.stores.links.line_hashes import TELLING, WHITESPACE

RUN_WORDS = 3
_RUN_BITS = 0xFFFFFF
_RESEMBLING = 0.35
_MOST_WORDS = 0x7FFF
_SPACING = WHITESPACE + b"\n"
_HEADER = struct.Struct(">IH")  # a line's hash, then its number of words times two, plus one if it is telling
# An operator is a word too, as `<` for `<=` is no mere formatting.
_WORDS = re.compile(rb"[A-Za-z0-9\x80-\xff]+|[-+*/%<>=!&|^~?]").findall
_HAS_WORD = re.compile(rb"[A-Za-z0-9\x80-\xff]").search


class Line(NamedTuple):
    hash: int
    telling: bool  # long enough to be evidence by itself
    runs: Sequence[int]


class Lines:
    """The lines that one change added to a file, or those that it removed. Wordless lines are left out."""

    def __init__(self, lines: Iterable[Line] = (), ordered: bool = True) -> None:
        listed = list(lines)
        self.hashes, self.telling = [line.hash for line in listed], [line.telling for line in listed]
        self.places = list(range(len(listed)))  # where each line stood among those given
        self.ordered = ordered  # false if only a set of hashes is known
        self._texts = list[bytes]()  # if there are any, the runs come from them
        self._runs = [run for line in listed for run in line.runs]
        self._sizes = [len(line.runs) for line in listed]

    @classmethod
    def of(cls, texts: Sequence[bytes] | Sequence[str]) -> "Lines":
        """Return the fingerprints of these lines. Their runs are computed only if they are needed."""
        encoded = [text.encode(errors="replace") if isinstance(text, str) else text for text in texts]
        lines = cls()
        lines.places = list(compress(range(len(encoded)), map(_HAS_WORD, encoded)))
        lines._texts = [encoded[place] for place in lines.places]
        bare = [text.translate(None, _SPACING) for text in lines._texts]
        lines.hashes, lines.telling = list(map(zlib.crc32, bare)), list(map(bool, map(TELLING.match, bare)))
        return lines

    @classmethod
    def unordered(cls, hashes: Iterable[int]) -> "Lines":
        return cls((Line(each, True, ()) for each in hashes), ordered=False)

    def __len__(self) -> int:
        return len(self.hashes)

    def listed(self) -> list[Line]:
        runs = (self.runs[start:end] for start, end in pairwise(self.starts))
        return list(map(Line, self.hashes, self.telling, runs))

    @cached_property
    def _runs_and_sizes(self) -> tuple[list[int], list[int]]:
        if not self._texts:
            return self._runs, self._sizes
        by_line = [_WORDS(text)[:_MOST_WORDS] for text in self._texts]
        return _runs_of(list(chain.from_iterable(by_line))), list(map(len, by_line))

    @cached_property
    def runs(self) -> list[int]:
        """One run for each word, in order."""
        return self._runs_and_sizes[0]

    @cached_property
    def starts(self) -> list[int]:
        """Where each line starts in `runs`, and where the last one ends."""
        return [0, *accumulate(self._runs_and_sizes[1])]

    @cached_property
    def run_set(self) -> set[int]:
        return set(self.runs)

    @cached_property
    def telling_set(self) -> set[int]:
        return set(compress(self.hashes, self.telling))

    def resembles(self, other: "Lines") -> bool:
        """Tell cheaply whether the shorter of two texts has many of its runs in the longer."""
        return len(self.run_set & other.run_set) > _RESEMBLING * min(len(self.run_set), len(other.run_set))

    @cached_property
    def where_hash(self) -> dict[int, list[int]]:
        return _positions(self.hashes)

    @cached_property
    def where_run(self) -> dict[int, list[int]]:
        return _positions(self.runs)

    def encode(self) -> str:
        packed = (
            _HEADER.pack(line.hash, len(line.runs) * 2 + line.telling)
            + b"".join(run.to_bytes(3) for run in line.runs)
            for line in self.listed()
        )
        return binascii.b2a_base64(b"".join(packed), newline=False).decode()

    @classmethod
    def decode(cls, encoded: str, ordered: bool = True) -> "Lines":
        """Read what `encode` wrote. Raise ValueError for anything else."""
        packed, place = binascii.a2b_base64(encoded, strict_mode=True), 0
        lines, runs = cls(ordered=ordered), bytearray()
        while place + _HEADER.size <= len(packed):
            line_hash, size = _HEADER.unpack_from(packed, place)
            start, place = place + _HEADER.size, place + _HEADER.size + size // 2 * 3
            runs += packed[start:place]
            lines.hashes.append(line_hash)
            lines.telling.append(size % 2 == 1)
            lines._sizes.append(size // 2)
        if place != len(packed):
            raise ValueError("the fingerprints are cut short")
        # A run has three bytes, and struct reads numbers of four.
        widened = bytearray(len(runs) // 3 * 4)
        widened[1::4], widened[2::4], widened[3::4] = runs[0::3], runs[1::3], runs[2::3]
        lines._runs = list(struct.unpack(f">{len(runs) // 3}I", widened))
        lines.places = list(range(len(lines)))
        return lines


def runs_in(content: bytes) -> list[int]:
    """Return the runs of a text, without the lines that they belong to."""
    return _runs_of(_WORDS(content))


def _runs_of(words: list[bytes]) -> list[int]:
    padded = [*words, b"", b""]
    triples = map(b" ".join, zip(words, padded[1:], padded[2:], strict=False))
    return [each & _RUN_BITS for each in map(zlib.crc32, triples)]


def _positions(values: list[int]) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {}
    for position, value in enumerate(values):
        found.setdefault(value, []).append(position)
    return found
