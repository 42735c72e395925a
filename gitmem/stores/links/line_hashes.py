"""The hash by which a line in a commit is known to be a line that a turn wrote."""

import re
import zlib
from collections.abc import Iterable

WHITESPACE = b" \t\r\v\f"
# Short and wordless lines are too common to tell anything.
TELLING = re.compile(rb"(?m)^(?=.{10}).*?[\w\x80-\xff]{3}.*")


def hash_lines(lines: Iterable[str]) -> set[int]:
    return hash_content("\n".join(lines).encode(errors="replace"))


def hash_content(content: bytes) -> set[int]:
    """Return the hashes of the telling lines. Whitespace is ignored, because clients lose tabs."""
    return set(map(zlib.crc32, TELLING.findall(content.translate(None, WHITESPACE))))
