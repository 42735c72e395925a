"""The entries of progress.md. A stub is the placeholder entry for a session that ended without `done`."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from gitmem.base import layout
from gitmem.base.errors import GitmemError
from gitmem.base.workspace import Worktree
from gitmem.stores.bank.chain import ON_BRANCH, save_progress, without_blank_end
from gitmem.stores.bank.journals import STUB_BULLETS
from gitmem.stores.bank.textfile import TextFile

_SESSION_ID = r"<!-- session (\S+) -->"
_DONE_ON = "<!-- done on "


class Topic(NamedTuple):
    """A `###` entry, or a `##` one that has no `###` below it. `end` leaves out trailing blank lines."""

    start: int
    end: int
    lines: list[str]
    date: str

    @property
    def is_stub(self) -> bool:
        return re.match(r"(?i)### +auto-capture\b", self.lines[0]) is not None

    @property
    def title(self) -> str:
        return re.sub(r"^#+ +| \(session [^ ()]+\)$", "", self.lines[0])

    @property
    def is_done_on_a_branch(self) -> bool:
        return any(line.startswith(_DONE_ON) for line in self.lines)

    def is_about(self, key: str) -> bool:
        """Return whether the entry is this session's. Chats can share a heading, so the full id decides."""
        named = re.findall(_SESSION_ID, "\n".join(self.lines))
        return key in named if named else f"(session {key[:8].lower()})" in self.lines[0].lower()


def session_entry(title: str, key: str, body: list[str]) -> list[str]:
    return [f"### {title} (session {key[:8]})", *body, f"<!-- session {key} -->"]


class Progress:
    def __init__(self, worktree: Worktree, branch: str = "") -> None:
        """With a side `branch`, entries are written so that git merges them with any other branch's.

        Git folds the first and last lines that two branches' additions share, so those name the branch.
        """
        self.worktree, self._branch = worktree, re.sub(r"[^\w./-]", "_", branch)
        self.file = TextFile(worktree, layout.PROGRESS)

    def require(self) -> "Progress":
        if not self.file.exists:
            raise GitmemError(f"{self.file.path} does not exist; run `git mem init`, or check out the bank")
        return self

    def topics(self) -> Iterator[Topic]:
        lines, date = self.file.lines, ""
        starts = [place for place, line in enumerate(lines) if re.match(r"#{2,3} ", line)]
        for start, end in pairwise([*starts, len(lines)]):
            body = without_blank_end(lines[start:end])
            if body[0].startswith("## "):
                date = "".join(re.findall(r"^## (\d{4}-\d\d-\d\d)", body[0]))
            if body[0].startswith("### ") or len(body) > 1:
                yield Topic(start, start + len(body), body, date)

    def about(self, key: str) -> list[Topic]:
        return [topic for topic in self.topics() if topic.is_about(key)]

    def stub_of(self, key: str) -> Topic | None:
        return next((topic for topic in self.about(key) if topic.is_stub), None)

    def add(self, date: str, lines: list[str]) -> None:
        """Append an entry under a date line of its own, so that entries from two branches merge whole."""
        where = f"{ON_BRANCH}{self._branch})" if self._branch else ""
        self.file.append([f"## {date}{where}", "", *lines])

    def as_done(self, lines: list[str]) -> list[str]:
        """Return an entry of `done` as it is to stand in the file."""
        return [*lines, f"{_DONE_ON}{self._branch} -->"] if self._branch else lines

    def add_stub(self, key: str, date: str) -> bool:
        if self.about(key):
            return False
        self.add(date, session_entry(f"Auto-capture {date}", key, list(STUB_BULLETS)))
        return True

    def replace(self, topic: Topic, lines: list[str]) -> None:
        self.file.replace(topic.start, topic.end, lines)

    def archive_stubs(self, keys: list[str]) -> int:
        """Move these sessions' stubs, word for word. The archive is written first: a kill loses nothing."""
        archive = TextFile(self.worktree, layout.PROGRESS_ARCHIVE)
        stubs = [topic for topic in self.topics() if topic.is_stub and any(map(topic.is_about, keys))]
        if stubs and not archive.lines:
            archive.append(["# Progress Archive"])
        archived = "\n".join(archive.lines)
        for stub in stubs:
            if "\n".join(stub.lines) not in archived:
                archive.append([f"## {stub.date}", "", *stub.lines] if stub.date else stub.lines)
        archive.save()
        for stub in reversed(stubs):
            self._remove(stub)
        return len(stubs)

    def _remove(self, topic: Topic) -> None:
        """Remove an entry, and its date line too if no other entry stands under that."""
        lines = self.file.lines
        start = len(without_blank_end(lines[: topic.start]))
        following = next((line for line in lines[topic.end :] if line.strip()), "## ")
        if start and lines[start - 1].startswith("## ") and following.startswith("## "):
            start = len(without_blank_end(lines[: start - 1]))
        self.file.replace(start, topic.end, [])

    def save(self) -> None:
        save_progress(self.worktree, self.file, extends=not self._branch)
