"""Reading a JSON Lines transcript from any offset, in bounded memory."""

import json
import re
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

LINE_LIMIT = 8 * 1024 * 1024
_CHUNK = 1024 * 1024
_FINGERPRINT_BYTES = 512
# Eight characters stay, so that an escape at the start of the run stays whole.
_ENCODED_RUN = rb"(?<![A-Za-z0-9+/=])([A-Za-z0-9+/=]{8})[A-Za-z0-9+/=]{4096,}"


class Line(NamedTuple):
    record: dict[str, Any] | None  # None if it is broken or too long
    end: int | None  # where the next line starts; None while the client may still be writing this one


def _read_long_line(stream: BinaryIO, chunk: bytes) -> tuple[bytes, bool]:
    """A line without its images and other encoded data, so that the prompt beside them is not lost."""
    kept = bytearray()
    while chunk:
        if len(kept) <= LINE_LIMIT:
            kept += re.sub(_ENCODED_RUN, rb"\1", chunk)
        if chunk.endswith(b"\n"):
            break
        chunk = stream.readline(_CHUNK)
    return bytes(kept), bool(chunk)


def read_lines(stream: BinaryIO) -> Iterator[Line]:
    while raw := stream.readline(_CHUNK):
        whole = raw.endswith(b"\n")
        if not whole:
            raw, whole = _read_long_line(stream, raw)
        if raw.isspace():
            continue
        try:
            record = json.loads(raw.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            record = None
        if whole or record:
            yield Line(record if isinstance(record, dict) else None, stream.tell() if whole else None)


def fingerprint(stream: BinaryIO, offset: int) -> int:
    """Of the file's start and the bytes before `offset`: it tells an append from a rewrite."""
    size = min(offset, _FINGERPRINT_BYTES)
    stream.seek(0)
    head = stream.read(size)
    stream.seek(offset - size)
    return zlib.crc32(head + stream.read(size))
