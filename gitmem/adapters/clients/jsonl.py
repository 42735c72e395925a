"""The reader for clients that append JSON lines to a file. It starts at any offset, in bounded memory."""

import json
import os
import re
import sys
import zlib
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from gitmem.adapters.clients.events import Event, Origin, Request, TurnEvents, Wakeup, private_texts
from gitmem.adapters.clients.interface import TranscriptReader

Record = dict[str, Any]
LINE_LIMIT = 8 * 1024 * 1024
_CHUNK = 1024 * 1024
_FINGERPRINT_BYTES = 512
_PEEKED_LINES = 400
ODD_RECORD = (AttributeError, KeyError, TypeError)
# Eight characters stay, so that an escape at the start of the run stays whole.
_ENCODED_RUN = rb"(?<![A-Za-z0-9+/=])([A-Za-z0-9+/=]{8})[A-Za-z0-9+/=]{4096,}"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
SQLITE_MAGIC = b"SQLite format 3\0"
_SPEECH_KEYS = {"text", "content", "message", "prompt", "body", "parts", "input", "reply", "response"}


class JsonLine(NamedTuple):
    record: Record | None  # None if it is broken or too long
    end: int | None  # where the next line starts; None while the client may still be writing this one


class _Position(NamedTuple):
    """What a cursor holds. Sessions store the fields in this order."""

    offset: int = 0
    fingerprint: int = 0
    turn: str = ""  # the turn that is open at the offset
    prompt_id: str = ""
    private: tuple[int, ...] = ()  # where a reader can start, to meet earlier private messages


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open a file, and decompress it if it is in zstd's format. Damage to that raises OSError."""
    with path.open("rb") as stream:
        if not stream.peek().startswith(_ZSTD_MAGIC):
            yield stream
            return
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        try:
            with zstd.open(stream) as plain:
                yield cast(BinaryIO, plain)
        except (zstd.ZstdError, EOFError) as error:
            raise OSError(f"its compressed data is damaged ({error})") from error


def first_bytes(path: Path) -> bytes:
    """Return the start of a transcript, for clues about one that no reader understands."""
    with suppress(OSError), open_bytes(path) as stream:
        if stream.read(len(SQLITE_MAGIC)) != SQLITE_MAGIC:  # a database also holds logins, so it is not read
            stream.seek(0)
            return stream.read(_CHUNK)
    return b""


def _has_speech(record: Record) -> bool:
    """Return whether a record has text, at any depth, under a key that clients use for what is said."""
    unseen: list[tuple[str, object]] = [("", record)]
    while unseen:
        key, value = unseen.pop()
        if isinstance(value, dict):
            unseen += value.items()
        elif isinstance(value, list):
            unseen += ((key, item) for item in value)
        elif key in _SPEECH_KEYS and isinstance(value, str) and value.strip():
            return True
    return False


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


def _fingerprint(stream: BinaryIO, offset: int, version: int) -> int:
    """Hash the file's start and the bytes before `offset`, which tells an append from a rewrite."""
    size = min(offset, _FINGERPRINT_BYTES)
    stream.seek(0)
    head = stream.read(size)
    stream.seek(offset - size)
    return zlib.crc32(head + stream.read(size), version)


class JsonlReader(TranscriptReader):
    """A client adds `origin` and `events`, which get the records in order from the cursor on."""

    SUFFIXES: tuple[str, ...] = (".jsonl",)
    # Raise this when the reader learns to find turns that it used to pass. Stored cursors then count for
    # nothing, and each file is read again from its start.
    VERSION = 0
    roots: Sequence[Path] = ()

    @abstractmethod
    def origin(self, records: Iterable[Record]) -> Origin | None:
        """Return the chat that starts with these records, or None for some other file."""

    @abstractmethod
    def events(self, record: Record) -> Iterator[Event]: ...

    @abstractmethod
    def is_bookkeeping(self, record: Record) -> bool:
        """Return whether the record is of a known kind that a chat with no turn can hold, text and all."""

    def open(self) -> AbstractContextManager[BinaryIO]:
        return open_bytes(self.transcript)

    def is_settled(self) -> bool:
        """Return whether a new reader could start after the last record that `events` got."""
        return True

    @property
    def position(self) -> _Position:
        return _Position(*self.cursor)

    def lines(self, offset: int = 0) -> Iterator[JsonLine]:
        with self.open() as stream:
            stream.seek(offset)
            yield from read_lines(stream)

    def record_at(self, offset: int) -> Record:
        return next((line.record or {} for line in self.lines(offset)), {})

    @cached_property
    def header(self) -> Record:
        return self.record_at(0)

    def events_from(self, offset: int) -> Iterator[Event]:
        return (event for line in self.lines(offset) for event in self._events_in(line))

    def chats(self, roots: Sequence[Path] = ()) -> list[Origin]:
        self.roots = roots
        if self.is_subagent():
            return []
        try:
            origin = self.origin(line.record for line in islice(self.lines(), _PEEKED_LINES) if line.record)
        except ODD_RECORD:
            return []
        return [origin] if origin else []

    def _cursor_holds(self, stream: BinaryIO) -> bool:
        """Return False if the client has rewritten the file, or another VERSION made the cursor."""
        return _fingerprint(stream, self.position.offset, self.VERSION) == self.position.fingerprint

    def unread_bytes(self) -> int:
        with self.open() as stream:
            start = self.position.offset if self._cursor_holds(stream) else 0
            return stream.seek(0, os.SEEK_END) - start

    def private_messages(self) -> Iterator[str]:
        with self.open() as stream:
            if not self._cursor_holds(stream):
                return
        for offset in self.position.private:
            # It can take several records to tell one message, such as a question and then its answer.
            reader = type(self)(self.transcript, _Position(offset))
            for line in self.lines(offset):
                yield from private_texts(reader._events_in(line))
                if reader.is_settled():
                    break

    def _events_in(self, line: JsonLine) -> list[Event]:
        if line.record is not None:
            with suppress(*ODD_RECORD):
                return list(self.events(line.record))
        self.broken_lines += 1
        return []

    def _is_content(self, record: Record | None) -> bool:
        with suppress(*ODD_RECORD):
            if record is not None and self.is_bookkeeping(record):
                return False
        return record is None or _has_speech(record)

    def turns(self) -> Iterator[TurnEvents]:
        with self.open() as stream:
            if not self._cursor_holds(stream):
                self.cursor = ()
            reached = self.position
            settled_at, private = stream.seek(reached.offset), set(reached.private)
            current = TurnEvents(reached.turn, reached.prompt_id, None, [])
            for line in read_lines(stream):
                self.has_content = self.has_content or self._is_content(line.record)
                for event in self._events_in(line):
                    if private_texts([event]):
                        private.add(settled_at)
                    if isinstance(event, Request):
                        yield current
                        current = TurnEvents(event.key, event.prompt_id, event, [])
                    elif isinstance(event, Wakeup):
                        current = current.woken(event.prompt_id)
                    else:
                        current.events.append(event)
                    self.found_turn |= bool(current.turn) and not isinstance(event, Wakeup)
                if line.end is not None and self.is_settled():
                    settled_at = line.end
                # A command that the agent may yet take up must be read again.
                waiting = current.request and current.request.needs_answer and not current.events
                if line.end is not None and self.is_settled() and not waiting:
                    reached = _Position(line.end, turn=current.turn, prompt_id=current.prompt_id)
            yield current
            fingerprint = _fingerprint(stream, reached.offset, self.VERSION)
            self.cursor = reached._replace(fingerprint=fingerprint, private=tuple(sorted(private)))
