"""Small operations on text and times, shared by everything that stores or shows them."""

import re
import time
import zlib
from datetime import UTC, datetime

Span = tuple[int, int]  # the start and end of a part of a text

# Control characters that are white space, where they are all that parts two words.
_WORD_BREAK = r"(?<=\S)[\r\x0b\x0c\x1c-\x1f\x85]++(?=\S)"
# Terminal escapes, control characters, direction overrides and lone surrogates.
_UNPRINTABLE = (
    r"\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_AGES = (("y", 365 * 86400), ("mo", 30 * 86400), ("w", 7 * 86400), ("d", 86400), ("h", 3600), ("m", 60))


def printable(text: str) -> str:
    """Return the text without anything that a terminal would act on. Newlines and tabs stay."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_UNPRINTABLE, "", re.sub(_WORD_BREAK, " ", text))


def replace_spans(text: str, spans_by_marker: dict[str, list[Span]]) -> str:
    """Replace each span by its marker. Spans that touch or overlap share the marker of the first."""
    marked = [(start, end, marker) for marker, spans in spans_by_marker.items() for start, end in spans]
    kept: list[str] = []
    position = 0
    for start, end, marker in sorted(marked, key=lambda span: span[0]):
        if start > position or not kept:
            kept += [text[position:start], marker]
        position = max(position, end)
    return "".join([*kept, text[position:]])


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def split_at_word(text: str, width: int) -> tuple[str, str]:
    """Return at most `width` characters, cut between words if a space is near, and the rest."""
    if len(text) <= width:
        return text, ""
    space = text.rfind(" ", width * 3 // 4, width + 1)
    end = space if space > 0 else width
    return text[:end], text[end:].lstrip()


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else split_at_word(text, max(width - 1, 0))[0] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def short_code(text: str, length: int) -> str:
    """Return a few letters derived from the text. None is a hex digit, unlike those of a commit id."""
    letters, number = "ghjkmnpqrstuvwxyz", int(checksum(text), 16)
    return "".join(letters[number // len(letters) ** place % len(letters)] for place in range(length))


def age(when: float) -> str:
    seconds = max(time.time() - when, 0)
    unit, size = next(((unit, size) for unit, size in _AGES if seconds >= size), ("s", 1))
    return f"{seconds // size:.0f}{unit}"


def utc_time(when: float) -> str:
    return datetime.fromtimestamp(when, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def local_time(when: float, form: str = "%Y-%m-%d %H:%M") -> str:
    return time.strftime(form, time.localtime(when))


def local_date(when: float | None = None) -> str:
    """Return the local day of `when`, or today, as YYYY-MM-DD."""
    return time.strftime("%Y-%m-%d", time.localtime(when))


def parse_time(text: object) -> float | None:
    """Parse an ISO 8601 time, local unless it names a zone. Return None if it is invalid or implausible."""
    try:
        when = datetime.fromisoformat(str(text)).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
    return when if 0 < when < 2**33 else None
