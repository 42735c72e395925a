"""The hash by which a line in a commit is known to be a line that a turn wrote."""

import re
import zlib
from collections.abc import Iterable

# Short and wordless lines are too common to tell anything.
_TELLING_LINES = re.compile(rb"(?m)^(?=.{10}).*?[\w\x80-\xff]{3}.*").findall


def hash_lines(lines: Iterable[str]) -> set[int]:
    return hash_content("\n".join(lines).encode(errors="replace"))


def hash_content(content: bytes) -> set[int]:
    """Return the hashes of the distinctive lines. Whitespace is ignored, because clients lose tabs."""
    return set(map(zlib.crc32, _TELLING_LINES(content.translate(None, b" \t\r\v\f"))))


def line_keys(path_checksum: str, hashes: Iterable[int]) -> set[int]:
    """Return a key for each line: its file's checksum and its hash, in SQLite's 63 bits."""
    file = (int(path_checksum, 16) & 0x7FFFFFFF) << 32
    return {file | line for line in hashes}
