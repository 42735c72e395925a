"""Making a chat's text and paths fit to store."""

import os
import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate

from gitmem.adapters.clients.interface import BRIEF_STAND_IN, without_briefs
from gitmem.base.paths import abbreviate_home
from gitmem.base.private import PrivateWords
from gitmem.base.records import FileChange
from gitmem.base.sanitize import sanitize_chat
from gitmem.base.text import one_line, printable
from gitmem.base.workspace import Worktree

# A row of `recall` or of an injection that someone pasted or the agent repeated.
_OWN_ROW = r"(?m)^\W{0,8}(?:[\w.-]{1,8}\.[g-z]{5}|note\.[g-z]{7})(?::\w+)? · \d+[a-z]{1,2} · .*$"
_OWN_ROW += r"|^\W{0,8}(?:mem|pitfall)\.[g-z]{7} · .*$"
_OWN_ROW += r"|^> [A-Z][a-z ]{4,14}: [\w.-]{1,8}\.[g-z]{5,7}(?::\d+)? [(·].*$"  # of a tool note


class Cleaner:
    """A cleaner takes secrets, private text and control characters out of a chat's text."""

    def __init__(self, redacts: bool) -> None:
        self.redacts = redacts
        self._private_words = PrivateWords()
        self._lines: dict[tuple[str, int], str] = {}  # a chat repeats its tools, paths and commands

    def __call__(self, text: str) -> str:
        """Return the text on one line."""
        key = (text, len(self._private_words))  # a word that has since been made private changes the result
        if key not in self._lines:
            self._lines[key] = one_line(self._sanitized(text))
        return self._lines[key]

    def prose(self, text: str) -> str:
        """Return the text with its line breaks and indentation, and no padding that would use up a limit."""
        text = "\n".join(line.rstrip() for line in self._sanitized(text).splitlines())
        text = re.sub(r"([ \t]{40})[ \t]+", r"\1", re.sub(r"[^\S\n\t ]", " ", text))
        return re.sub(r"\n{3,}", "\n\n", text).strip()

    def public_part(self, change: FileChange) -> FileChange:
        """Return the change without the lines that repeat private words, which fingerprints can reveal."""
        return FileChange(change.path, self._public(change.added), self._public(change.removed))

    def _public(self, lines: tuple[str, ...]) -> tuple[str, ...]:
        if not (spans := self._private_words.repeats("\n".join(lines))):
            return lines
        ends = list(accumulate(len(line) + 1 for line in lines))
        hit = {at for start, end in spans for at in range(bisect(ends, start), bisect(ends, end - 1) + 1)}
        return tuple(line for at, line in enumerate(lines) if at not in hit)

    def _sanitized(self, text: str) -> str:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = sanitize_chat(without_briefs(text, BRIEF_STAND_IN), self.redacts, self._private_words)
        if "</" in text:
            text = re.sub(r"(?i)</(private)>", r"‹/\1›", text)  # it could end a block that is opened later
        if " · " in text or " ago) " in text:
            text = re.sub(_OWN_ROW, "", text)
        return text


class RepositoryPaths:
    """Turns the paths in a transcript into paths within the repository."""

    def __init__(self, worktrees: Iterable[Worktree]) -> None:
        self._worktrees = sorted(worktrees, key=lambda worktree: -len(str(worktree.root)))
        self.start_folder = ""  # stands in for the root when the chat ran in another clone
        self._real_path = cache(os.path.realpath)

    def worktree_of(self, path: str) -> Worktree | None:
        return next((worktree for worktree, _ in self._containing(path)), None)

    def _containing(self, path: str) -> Iterator[tuple[Worktree, str]]:
        for spelling in (str, self._real_path):
            for worktree in self._worktrees:
                if (inner := _below(spelling(path), str(worktree.root))) is not None:
                    yield worktree, inner

    def name(self, path: str, folder: str) -> tuple[str, bool]:
        """Return the path to record, and whether it is in the repository."""
        path = os.path.normpath(os.path.join(folder or self.start_folder, printable(path)))
        if not os.path.isabs(path):
            return path, True
        for worktree, within in self._containing(path):
            # Git knows a file by its real name, whatever link within the worktree led to it.
            return _below(self._real_path(path), str(worktree.root)) or within, True
        if self.start_folder and (inner := _below(path, self.start_folder)) is not None:
            return inner, True
        if (inner := _below(path, folder)) and self._was_a_checkout(folder, inner):
            return inner, True
        return abbreviate_home(path), False

    def _was_a_checkout(self, folder: str, path: str) -> bool:
        """Tell whether a folder that is gone had a file of this repository, as a removed worktree has."""
        if not folder or "/" not in path or os.path.exists(folder):  # any project has a README.md
            return False
        return any(os.path.isfile(worktree.root / path) for worktree in self._worktrees)


def _below(path: str, root: str) -> str | None:
    return (path[len(root) + 1 :] or ".") if f"{path}/".startswith(f"{root}/") else None
