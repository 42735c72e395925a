"""What happens in a chat, in terms that no client owns. An `id` is the same at every reading."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, NamedTuple

from gitmem.base.records import FileChange
from gitmem.base.text import checksum

UNSTORED = ""  # the label of a remark that only tells capture which words are private


class Origin(NamedTuple):
    """Which chat a transcript holds, and in which folder it began."""

    session: str
    folder: str
    copied: bool = False  # a fork, which starts with another chat's records


def key_of(request_id: str, when: float | None, text: str) -> str:
    return f"{request_id}/{checksum(f'{when}{text}')}"


class Request(NamedTuple):
    """The start of a turn."""

    id: str
    prompt_id: str  # what the client's hooks call this turn
    when: float | None
    text: str
    folder: str
    branch: str
    needs_answer: bool = False  # a slash command is a turn only if the agent took it up
    pasted: tuple[str, ...] = ()  # the parts of the text that the user did not type; they teach nothing
    keyed_text: str = ""  # keeps the key as it was, where a reader has come to tidy the text further
    keys: tuple[str, ...] = ()  # the key, if the fields do not give it; then its keys in other formats
    headless: bool = False  # a program sent it, through the client's SDK or its one-shot mode

    @property
    def key(self) -> str:
        """The key names the turn in every transcript that holds a copy of it."""
        return self.keys[0] if self.keys else key_of(self.id, self.when, self.keyed_text or self.text)


class Wakeup(NamedTuple):
    """The client resumed the turn by itself, under a new prompt id."""

    prompt_id: str


class Remark(NamedTuple):
    """A labelled line of a turn.

    "also" was typed mid-turn, "answer" answers the agent's question, "plan" is what the agent proposed, and
    "stopped" says why the turn broke off.
    """

    id: str
    label: str
    text: str
    failed: bool = False
    pasted: tuple[str, ...] = ()


def interruption(name: str) -> Remark:
    return Remark(name, "stopped", "interrupted by the user")


def api_error(name: str, status: object = "") -> Remark:
    return Remark(name, "stopped", f"API error {status}".rstrip(), failed=True)


class Reply(NamedTuple):
    text: str
    final: bool  # False for narration between tool calls


class ToolCall(NamedTuple):
    id: str
    tool: str
    input: dict[str, Any]  # the tool's arguments, as the client wrote them
    when: float | None
    folder: str
    path: str = ""
    command: str = ""


class ToolResult(NamedTuple):
    call: ToolCall
    when: float | None
    failed: bool
    outcome: str  # "ok", "exit 3", "interrupted", "denied" or "failed"
    output: str
    change: FileChange | None = None


class Subagent(NamedTuple):
    """Work of this turn that is recorded in another transcript, or in a folder of them."""

    transcript: str


class Rewind(NamedTuple):
    """The user took back the chat's latest turns. A reader sets one of the fields.

    Any rewind makes capture read the chat from its start, so one that reaches past the cursor may be empty.
    """

    last: int = 0  # this many, of those that still stood
    to: str = ""  # the request with this id, and all after it
    keys: tuple[str, ...] = ()  # these turns, which are in an earlier transcript of the chat


Event = Request | Wakeup | Remark | Reply | ToolCall | ToolResult | Subagent | Rewind


def private_texts(events: Iterable[Event | None]) -> list[str]:
    """Return the texts of the messages that mark something as private."""
    messages = (event for event in events if isinstance(event, Request | Remark))
    return [message.text for message in messages if "<private>" in message.text.lower()]


class TurnEvents(NamedTuple):
    """The events of one turn that lie after a reader's cursor."""

    turn: str  # its request's key
    prompt_id: str  # what the client's hooks call the turn now
    request: Request | None  # None if the turn began before the cursor
    events: list[Event]
    # A turn has a further part after each wakeup. For each part: its prompt id, and its first event's place.
    parts: tuple[tuple[str, int], ...] = ()

    def events_under(self, is_wanted: Callable[[str], bool]) -> list[Event]:
        """Return the events of the parts whose prompt id is wanted."""
        bounds = pairwise([*(self.parts or [(self.prompt_id, 0)]), ("", len(self.events))])
        wanted = (self.events[start:end] for (name, start), (_, end) in bounds if is_wanted(name))
        return [event for events in wanted for event in events]

    def woken(self, prompt_id: str) -> "TurnEvents":
        parts = self.parts or ((self.prompt_id, 0),)
        return self._replace(prompt_id=prompt_id, parts=(*parts, (prompt_id, len(self.events))))
