"""The hash by which a line in a commit is known to be a line that a turn wrote."""

import re
import zlib
from collections.abc import Iterable

_HAS_WORD = re.compile(r"\w{3}").search


def hash_lines(lines: Iterable[str]) -> set[int]:
    """Whitespace is dropped, as clients lose tabs; short and wordless lines are too common to tell."""
    squeezed = ("".join(line.split()) for line in lines)
    return {
        zlib.crc32(line.encode(errors="replace")) for line in squeezed if len(line) >= 10 and _HAS_WORD(line)
    }


def line_keys(path_checksum: str, hashes: Iterable[int]) -> set[int]:
    """A number for each line in its file, which fits SQLite's 63 bits."""
    file = (int(path_checksum, 16) & 0x7FFFFFFF) << 32
    return {file | line for line in hashes}
