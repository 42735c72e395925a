"""Messages typed while the agent worked. Older versions keep them only as `queue-operation` records."""

import re
from collections import deque
from collections.abc import Iterator

from gitmem.adapters.clients.claude import messages, tools
from gitmem.adapters.clients.events import UNSTORED, Remark
from gitmem.adapters.clients.jsonl import Record
from gitmem.base.text import checksum


def typed_remark(name: str, text: str, record: Record, label: str = "also") -> Iterator[Remark]:
    """Yield a message that came in the middle of a turn, if the user wrote it."""
    words = messages.words_in(text)
    is_own = messages.author_of(messages.keyed_text(text), record) == messages.USER
    if words.text and is_own and not record.get("isMeta") and not record.get("isSidechain"):
        yield Remark(name, label, words.text, pasted=words.pasted)


class Queue:
    """A message leaves by `remove` (into the open turn), `dequeue` (as a prompt) or `popAll` (unsent)."""

    def __init__(self) -> None:
        self.waiting: deque[str] = deque()
        self.dequeued = False

    def follow(self, record: Record) -> Iterator[Remark]:
        operation, text = record.get("operation"), tools.text_of(record.get("content"))
        if operation == "enqueue":
            self.waiting.append(text)
            if "<private>" in text.lower():
                yield Remark("", UNSTORED, text)
            return
        if text and text in self.waiting:
            self.waiting.remove(text)
        elif not text and self.waiting:
            text = self.waiting.popleft()
        self.dequeued |= operation == "dequeue"
        # The versions that give a reason also write the message as an attachment, which names its author.
        if operation == "remove" and "reason" not in record and not re.fullmatch(r"/[\w:-]+\s*", text):
            yield from typed_remark(checksum(f"{record.get('timestamp')}{text}"), text, record)

    def note_prompt(self, text: str) -> None:
        """Drop what a killed client left: all before this prompt, or all if the prompt did not wait."""
        while text in self.waiting:
            self.waiting.popleft()
        if not self.dequeued:
            self.waiting.clear()
        self.dequeued = False
