"""The clues about a file that the agent has read or edited."""

import os

from gitmem.adapters.clients.tool_uses import FileEdit, FileRead
from gitmem.base.fast_start import TYPE_CHECKING
from gitmem.base.folders import Folders, start_of_file
from gitmem.features.tool_notes.clues import FileClue, Kind
from gitmem.stores.index.actions.authors import PastEdit, authors_of, edits_of, latest_activity
from gitmem.stores.links import glance
from gitmem.stores.links.line_hashes import lines_by_hash

if TYPE_CHECKING:
    from collections.abc import Iterator
    from sqlite3 import Connection

ENOUGH_LINES = 3  # fewer are worth a note only if a reason goes with them
_LONG_LINE = 20  # characters, without spaces. A shorter one is mostly boilerplate, and counts half
UNMERGED_SECONDS = 30 * 86400  # before the latest session. Older work on a branch counts as abandoned
_PROSE_SUFFIXES = (".md", ".mdx", ".rst", ".txt", ".adoc")


def _mostly_in(edit: PastEdit, lines: dict[str, str]) -> bool:
    return 2 * len(edit.hashes & lines.keys()) > len(edit.hashes)


class FilePast:
    """What chats did to the file `path` of the worktree `here`. The chat `chat` is the one that asks."""

    def __init__(
        self, index: "Connection", links: "Connection | None", here: Folders, path: str, chat: str
    ) -> None:
        self.index, self.links, self.here, self.path, self.chat = index, links, here, path, chat
        self.edits = edits_of(index, glance.file_names(links, path, later=False) if links else [path])
        self.has_other_authors = any(edit.key != chat for edit in self.edits)
        self.content = start_of_file(os.path.join(here.root, path)) if self.has_other_authors else ""
        self.is_prose = path.lower().endswith(_PROSE_SUFFIXES)

    def _fates(self, edits: list[PastEdit]) -> dict[PastEdit, str]:
        """Return the fates of those that other chats made. One that is not linked yet has ""."""
        keys = {edit.key for edit in edits} - {self.chat}
        known = glance.fates_of(self.links, self.here.worktree, keys) if self.links and keys else {}
        return {edit: known.get((edit.key, edit.turn), "") for edit in edits if edit.key in keys}

    def at_edit(self, use: FileEdit, cited: str) -> "Iterator[FileClue]":
        """`cited` holds the ids that the chat has been given so far."""
        before, after = lines_by_hash(use.before), lines_by_hash(use.after)
        added = {key: line for key, line in after.items() if key not in before}
        back = [e for e in self.edits if len(e.hashes & added.keys()) >= ENOUGH_LINES or _mostly_in(e, added)]
        for edit, fate in self._fates(back).items():
            if fate == "reverted":
                lines = [added[key] for key in edit.hashes & added.keys()]
                yield FileClue(Kind.BROUGHT_BACK, edit, self.path, lines)
        removed = {key: line for key, line in before.items() if key not in after}
        for clue in self._overwritten(authors_of(removed, self.edits)):
            from gitmem.features.tool_notes.bearing import is_test, lost_words, only_reworks

            clue.is_author_known = clue.edit.session in cited
            clue.keeps_words = self.is_prose and not lost_words(clue.lines, use.after)
            # Documents and tests follow the code, and a rename undoes nothing. To know the author is enough.
            is_routine = self.is_prose or is_test(self.path) or only_reworks(clue.lines, use.after)
            if clue.reason or not (clue.is_author_known and is_routine):
                yield clue

    def _overwritten(self, authors: dict[PastEdit, list[str]]) -> "Iterator[FileClue]":
        by_chat: dict[str, list[PastEdit]] = {}
        for edit in sorted(authors, key=lambda edit: -len(authors[edit])):
            if edit.key != self.chat:
                by_chat.setdefault(edit.key, []).append(edit)
        for own in by_chat.values():
            from gitmem.features.tool_notes.bearing import reason_behind

            lines = [line for edit in own for line in authors[edit]]
            reason = "" if self.is_prose else reason_behind(own[0], authors[own[0]])
            # A line that the file still has elsewhere may well have been someone else's.
            is_theirs = not all(line.strip() in self.content for line in lines)
            size = sum(1 if len("".join(line.split())) >= _LONG_LINE else 0.5 for line in lines)
            if size >= ENOUGH_LINES or (reason and is_theirs):
                yield FileClue(Kind.OVERWRITTEN, own[0], self.path, lines, reason)

    def at_read(self, use: FileRead, wants_reasons: bool) -> "Iterator[FileClue]":
        text = use.text or "\n".join(self.content.split("\n")[use.first - 1 :][: use.count])
        yield from self._missing(text)
        with_reasons = [edit for edit in self.edits if edit.reasons and edit.key != self.chat]
        if with_reasons and wants_reasons and not self.is_prose:
            yield from self._reason(with_reasons, text)

    def _reason(self, edits: list[PastEdit], text: str) -> "Iterator[FileClue]":
        from gitmem.features.tool_notes.bearing import may_bear_on, unseen_reason

        edits = [edit for edit in edits if may_bear_on(edit, text)]  # which spares most reads the hashing
        authors = authors_of(lines_by_hash(text), self.edits) if edits else {}
        for edit in sorted(filter(authors.get, edits), key=lambda edit: -len(authors[edit])):
            if reason := unseen_reason(edit, authors[edit], self.path, text):
                yield FileClue(Kind.REASON, edit, self.path, authors[edit], reason)
                return

    def _may_be_unmerged(self, edit: PastEdit, fate: str) -> bool:
        is_from_elsewhere = fate in ("no-commit", "") and edit.home != self.here.worktree
        return fate == "other-branch" or is_from_elsewhere

    def _missing(self, text: str) -> "Iterator[FileClue]":
        """Tell which of the edits that the file lacks were reverted, and which are yet to be merged."""
        fates = self._fates(self.edits)
        recently = latest_activity(self.index) - UNMERGED_SECONDS
        doubtful = [
            edit
            for edit, fate in fates.items()
            if fate == "reverted" or (edit.when > recently and self._may_be_unmerged(edit, fate))
        ]
        if not doubtful:
            return
        present = lines_by_hash(self.content if text in self.content else f"{self.content}\n{text}")
        copies: dict[str, dict[str, str]] = {}  # the file's lines in other worktrees
        for edit in (edit for edit in doubtful if not _mostly_in(edit, present)):
            if fates[edit] == "reverted":
                yield FileClue(Kind.REVERTED, edit, self.path, [])
                continue
            clue = FileClue(Kind.UNMERGED, edit, self.path, [])
            root = self.here.root_of(edit.home) if edit.home != self.here.worktree else ""
            if root and root not in copies:
                copies[root] = lines_by_hash(start_of_file(os.path.join(root, self.path)))
            if root and _mostly_in(edit, copies[root]):
                clue.worktree = root
            if clue.worktree or fates[edit] == "other-branch":
                yield clue
