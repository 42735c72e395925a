"""The reader for clients that append JSON lines to a file. It starts at any offset, in bounded memory."""

import json
import re
import zlib
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

from gitmem.adapters.clients.events import Event, Origin, Remark, Request, TurnEvents, Wakeup
from gitmem.adapters.clients.interface import TranscriptReader

Record = dict[str, Any]
LINE_LIMIT = 8 * 1024 * 1024
_CHUNK = 1024 * 1024
_FINGERPRINT_BYTES = 512
_PEEKED_LINES = 400
_ODD_RECORD = (AttributeError, KeyError, TypeError)
# Eight characters stay, so that an escape at the start of the run stays whole.
_ENCODED_RUN = rb"(?<![A-Za-z0-9+/=])([A-Za-z0-9+/=]{8})[A-Za-z0-9+/=]{4096,}"


class JsonLine(NamedTuple):
    record: Record | None  # None if it is broken or too long
    end: int | None  # where the next line starts; None while the client may still be writing this one


class _Position(NamedTuple):
    """What a cursor holds. Sessions store the fields in this order."""

    offset: int = 0
    fingerprint: int = 0
    turn: str = ""  # the turn that is open at the offset
    prompt_id: str = ""
    private: tuple[int, ...] = ()  # where earlier messages with private text start


def _read_long_line(stream: BinaryIO, chunk: bytes) -> tuple[bytes, bool]:
    """Return a line without its images and other encoded data, and whether it is whole."""
    kept = bytearray()
    while chunk:
        if len(kept) <= LINE_LIMIT:
            kept += re.sub(_ENCODED_RUN, rb"\1", chunk)
        if chunk.endswith(b"\n"):
            break
        chunk = stream.readline(_CHUNK)
    return bytes(kept), bool(chunk)


def read_lines(stream: BinaryIO) -> Iterator[JsonLine]:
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
            yield JsonLine(record if isinstance(record, dict) else None, stream.tell() if whole else None)


def _fingerprint(stream: BinaryIO, offset: int) -> int:
    """Hash the file's start and the bytes before `offset`, which tells an append from a rewrite."""
    size = min(offset, _FINGERPRINT_BYTES)
    stream.seek(0)
    head = stream.read(size)
    stream.seek(offset - size)
    return zlib.crc32(head + stream.read(size))


class JsonlReader(TranscriptReader):
    """A client adds `origin` and `events`, which get the records in order from the cursor on."""

    SUFFIX = ".jsonl"

    @abstractmethod
    def origin(self, records: Iterable[Record]) -> Origin | None:
        """Return the chat that starts with these records, or None for a subagent's or some other file."""

    @abstractmethod
    def events(self, record: Record) -> Iterator[Event]: ...

    def is_settled(self) -> bool:
        """Return whether a new reader could start after the last record that `events` got."""
        return True

    @property
    def position(self) -> _Position:
        return _Position(*self.cursor)

    def lines(self, offset: int = 0) -> Iterator[JsonLine]:
        with self.transcript.open("rb") as stream:
            stream.seek(offset)
            yield from read_lines(stream)

    def record_at(self, offset: int) -> Record:
        return next((line.record or {} for line in self.lines(offset)), {})

    def chats(self) -> list[Origin]:
        try:
            origin = self.origin(line.record for line in islice(self.lines(), _PEEKED_LINES) if line.record)
        except _ODD_RECORD:
            return []
        return [origin] if origin else []

    def unread_bytes(self) -> int:
        return self.transcript.stat().st_size - self.position.offset

    def private_messages(self) -> Iterator[str]:
        with self.transcript.open("rb") as stream:
            if _fingerprint(stream, self.position.offset) != self.position.fingerprint:
                return
        for offset in self.position.private:
            events = type(self)(self.transcript, _Position(offset)).events(self.record_at(offset))
            yield from (event.text for event in events if isinstance(event, Request | Remark))

    def _events_in(self, line: JsonLine) -> list[Event]:
        if line.record is not None:
            with suppress(*_ODD_RECORD):
                return list(self.events(line.record))
        self.broken_lines += 1
        return []

    def turns(self) -> Iterator[TurnEvents]:
        with self.transcript.open("rb") as stream:
            if _fingerprint(stream, self.position.offset) != self.position.fingerprint:
                self.cursor = ()  # the client has rewritten the file
            reached = self.position
            line_start, private = stream.seek(reached.offset), set(reached.private)
            current = TurnEvents(reached.turn, reached.prompt_id, None, [])
            for line in read_lines(stream):
                for event in self._events_in(line):
                    if isinstance(event, Request | Remark) and "<private>" in event.text.lower():
                        private.add(line_start)
                    if isinstance(event, Request):
                        yield current
                        current = TurnEvents(event.key, event.prompt_id, event, [])
                    elif isinstance(event, Wakeup):
                        current = current._replace(prompt_id=event.prompt_id)
                    else:
                        current.events.append(event)
                line_start = line.end or line_start
                # A command that the agent may yet take up must be read again.
                waiting = current.request and current.request.needs_answer and not current.events
                if line.end is not None and self.is_settled() and not waiting:
                    reached = _Position(line.end, turn=current.turn, prompt_id=current.prompt_id)
            yield current
            fingerprint = _fingerprint(stream, reached.offset)
            self.cursor = reached._replace(fingerprint=fingerprint, private=tuple(sorted(private)))
