"""The hash by which a line in a commit is known to be a line that a turn wrote."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

WHITESPACE = b" \t\r\v\f"
# Short and wordless lines are too common to tell anything.
TELLING = re.compile(rb"(?m)^(?=.{10}).*?[\w\x80-\xff]{3}.*")


def hash_lines(lines: Iterable[str]) -> set[int]:
    return hash_content("\n".join(lines).encode(errors="replace"))


def hash_content(content: bytes) -> set[int]:
    """Return the hashes of the telling lines. Whitespace is ignored, because clients lose tabs."""
    return set(map(zlib.crc32, TELLING.findall(content.translate(None, WHITESPACE))))


def hash_every_line(lines: Iterable[bytes]) -> list[int]:
    """Return the hashes of lines that end in a newline. That is much faster than finding the telling ones."""
    return list(map(zlib.crc32, b"".join(lines).translate(None, WHITESPACE).split(b"\n")))


def places_of(hashes: Sequence[int], wanted: Counter[int]) -> set[int]:
    """Return where the wanted lines stand. Of equal lines, those beside other wanted lines are preferred."""
    present, left = Counter(hashes), wanted.copy()
    places = {place for place, line in enumerate(hashes) if wanted[line] >= present[line]}

    def take(place: int) -> None:
        if place not in places and left[hashes[place]] > 0:
            left[hashes[place]] -= 1
            places.add(place)

    for sides_needed in (2, 1, 0):
        for place in range(len(hashes)):
            if (place - 1 in places) + (place + 1 in places) >= sides_needed:
                take(place)
    return places


def lines_by_hash(text: str) -> dict[str, str]:
    """Return the telling lines by their hashes, which are spelled as a session's ledger spells them."""
    bare = text.encode(errors="replace").translate(None, WHITESPACE).split(b"\n")
    pairs = zip(bare, text.split("\n"), strict=True)
    return {f"{zlib.crc32(each):08x}": line for each, line in pairs if TELLING.match(each)}
