"""Reading a transcript turn by turn, from where the last reading stopped."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.clients import jsonl
from gitmem.adapters.clients.events import Event, Remark, Request, Wakeup
from gitmem.adapters.clients.interface import Origin
from gitmem.adapters.clients.table import CLIENTS, DEFAULT, reader_of

_PEEKED_LINES = 400
_ODD_RECORD = (AttributeError, KeyError, TypeError)


class Cursor(NamedTuple):
    offset: int = 0
    fingerprint: int = 0
    turn: str = ""  # the turn that is open at the offset
    prompt_id: str = ""
    private: tuple[int, ...] = ()  # where earlier messages with private text start


class TurnEvents(NamedTuple):
    """The events of one turn that lie after the cursor."""

    turn: str
    prompt_id: str  # what the client's hooks call the turn now
    request: Request | None  # None if the turn began before the cursor
    events: list[Event]


def client_of(transcript: Path) -> str:
    """Told from its first record."""
    with transcript.open("rb") as stream:
        first = next(jsonl.read_lines(stream), jsonl.Line(None, None)).record or {}
    return next((client for client in CLIENTS if reader_of(client).opens_with(first)), DEFAULT)


class Reading:
    """One pass over the new part of a transcript. Afterwards `cursor` is where the next should start."""

    def __init__(self, transcript: Path, cursor: Cursor) -> None:
        self.transcript = transcript
        self.cursor = cursor
        self.broken_lines = 0
        self._new_reader = reader_of(client_of(transcript))

    def private_messages(self) -> Iterator[str]:
        """Read again each time, because their text is stored nowhere."""
        with self.transcript.open("rb") as stream:
            if jsonl.fingerprint(stream, self.cursor.offset) == self.cursor.fingerprint:
                for offset in self.cursor.private:
                    stream.seek(offset)
                    for record, _ in islice(jsonl.read_lines(stream), 1):
                        events = self._new_reader(self.transcript, offset).events(record or {})
                        yield from (event.text for event in events if isinstance(event, Request | Remark))

    def turns(self) -> Iterator[TurnEvents]:
        with self.transcript.open("rb") as stream:
            if jsonl.fingerprint(stream, self.cursor.offset) != self.cursor.fingerprint:
                self.cursor = Cursor()
            offset, _, turn, prompt_id, earlier = self.cursor
            start, private = offset, set(earlier)
            reader = self._new_reader(self.transcript, offset)
            stream.seek(offset)
            stretch = TurnEvents(turn, prompt_id, None, [])
            for record, end in jsonl.read_lines(stream):
                try:
                    events = list(reader.events(record)) if record is not None else None
                except _ODD_RECORD:
                    events = None
                self.broken_lines += events is None
                for event in events or ():
                    if isinstance(event, Request | Remark) and "<private>" in event.text.lower():
                        private.add(start)
                    if isinstance(event, Request):
                        yield stretch
                        stretch = TurnEvents(event.key, event.prompt_id, event, [])
                    elif isinstance(event, Wakeup):
                        stretch = stretch._replace(prompt_id=event.prompt_id)
                    else:
                        stretch.events.append(event)
                start = end or start
                # A command that the agent may yet take up must be read again.
                waiting = stretch.request and stretch.request.needs_answer and not stretch.events
                if end is not None and reader.settled and not waiting:
                    offset, turn, prompt_id = end, stretch.turn, stretch.prompt_id
            yield stretch
            self.cursor = Cursor(
                offset, jsonl.fingerprint(stream, offset), turn, prompt_id, tuple(sorted(private))
            )


def peek(transcript: Path) -> tuple[str, Origin] | None:
    """Its client, and whose it is. None if it is not a chat's own: a subagent's, or some other file."""
    client = client_of(transcript)
    with transcript.open("rb") as stream:
        records = (record for record, _ in islice(jsonl.read_lines(stream), _PEEKED_LINES) if record)
        try:
            origin = reader_of(client)(transcript).origin(records)
        except _ODD_RECORD:
            return None
    return origin and (client, origin)
