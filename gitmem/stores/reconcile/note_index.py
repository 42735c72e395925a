"""Keeping the index in step with a worktree's bank. Plans, lessons and progress count as notes."""

from collections.abc import Iterator
from contextlib import contextmanager

from gitmem.adapters.git.discovery import worktrees
from gitmem.base import files, layout, log, skipped
from gitmem.base.errors import EncodingError, GitmemError
from gitmem.base.records import Document
from gitmem.base.workspace import Workspace
from gitmem.stores.bank import focus, journals, notes
from gitmem.stores.bank.searched import JOURNALS, searched_stamps
from gitmem.stores.index.index import (
    UNTAGGED,
    WORKTREES,
    Index,
    focus_flag,
    notes_flag,
    stamp_flag,
    state_of,
)
from gitmem.stores.queue.jobs import JobKind, Queue
from gitmem.stores.reconcile.writer import Writer

HURRIED_ENTRIES = 20  # a hook indexes this many of a journal's changed entries, and the worker the rest
HURRIED_BYTES = 100_000  # a longer journal that has changed is not quoted until the worker has read it
_WITHOUT_OWN_DOCUMENT = (*JOURNALS, layout.STATUS)


def index_notes(writer: Writer) -> None:
    """Index what changed in this worktree's bank, and drop the notes of worktrees that are gone."""
    writer.with_index(lambda index: _Update(writer.workspace, index, writer.hurried).run())


class _Update:
    def __init__(self, workspace: Workspace, index: Index, hurried: bool) -> None:
        self.workspace, self.index, self.hurried = workspace, index, hurried
        self.here = workspace.worktree.name
        self.unreadable: set[str] = set()  # a file that is not UTF-8 keeps its last good text in the index

    def run(self) -> None:
        index, present = self.index, searched_stamps(self.workspace.worktree)
        self._drop_gone_worktrees()
        unreadable_flag = f"unreadable {notes_flag(self.here)}"
        try_again = not self.hurried and index.get(unreadable_flag)  # so that each command names such a file
        if not try_again and index.get(notes_flag(self.here)) == state_of(present):
            return
        indexed = index.stamps("note", self.here)
        for name in _WITHOUT_OWN_DOCUMENT:
            own = {key: indexed.pop(key) for key in list(indexed) if key.startswith(f"{name}#")}
            stamp = present.get(name, "")
            if self.hurried and index.get(stamp_flag(self.here, name)) == stamp:
                continue
            if name == layout.STATUS:
                self._status(stamp)
            else:
                self._journal(name, stamp, own)
        whole = {path: stamp for path, stamp in present.items() if path not in _WITHOUT_OWN_DOCUMENT}
        self._whole_files(whole, indexed)
        # What a hook has done is never taken for the whole job, because it skips tags and some entries.
        index.set(notes_flag(self.here), "partial" if self.hurried else state_of(present))
        index.set(unreadable_flag, "yes" if self.unreadable else "")

    def _drop_gone_worktrees(self) -> None:
        index, existing = self.index, worktrees(self.workspace).keys()
        names = set((index.get(WORKTREES) or "").splitlines())
        for name in names - existing:
            self._drop(name, list(index.stamps("note", name)))
            stamps = (stamp_flag(name, file) for file in _WITHOUT_OWN_DOCUMENT)
            for flag in (notes_flag(name), focus_flag(name), *stamps):
                index.set(flag, "")
        if (wanted := (names & existing) | {self.here}) != names:
            index.set(WORKTREES, "\n".join(sorted(wanted)))

    def _drop(self, worktree: str, keys: list[str]) -> None:
        if keys:
            Queue(self.workspace).add(JobKind.ERASE)
            self.index.remove("note", keys, worktree)

    @contextmanager
    def _reading(self, path: str) -> Iterator[None]:
        try:
            yield
        except EncodingError as error:
            skipped.add(error)
            self.unreadable.add(path)
        except (GitmemError, OSError) as error:
            log.report(self.workspace, "notes", error)

    def _whole_files(self, present: dict[str, str], indexed: dict[str, str]) -> None:
        documents: list[Document] = []
        changed = {path: stamp for path, stamp in present.items() if indexed.get(path) != stamp}
        for path, stamp in changed.items():
            with self._reading(path):
                note = notes.read_note(self.workspace, path)
                if self.hurried:  # PyYAML is too slow to load; the stamp makes the next run read the tags
                    note, stamp = note._replace(header=""), stamp + UNTAGGED
                documents.append(notes.document(note, self.workspace.worktree, stamp))
        outdated = [path for path in indexed if present.get(path) != indexed[path]]
        self._drop(self.here, [path for path in outdated if path not in self.unreadable])
        self.index.put(documents)

    def _journal(self, name: str, stamp: str, indexed: dict[str, str]) -> None:
        if self.hurried and files.size_at(stamp) > HURRIED_BYTES:
            return
        entries: dict[str, journals.JournalEntry] = {}
        with self._reading(name):
            entries = journals.read_journal(self.workspace, name) if stamp else {}
        if name in self.unreadable:
            return
        changed = [key for key, entry in entries.items() if indexed.get(key) != entry.stamp]
        self._drop(self.here, [*(indexed.keys() - entries.keys()), *(indexed.keys() & changed)])
        changed = changed[-HURRIED_ENTRIES:] if self.hurried else changed
        self.index.put([journals.document(self.workspace, key, entries[key]) for key in changed])
        self.index.set(stamp_flag(self.here, name), stamp)

    def _status(self, stamp: str) -> None:
        """Keep the focus ready, so that a chat's start need not load the redaction rules."""
        text = ""
        with self._reading(layout.STATUS):
            text = focus.read_focus(self.workspace) if stamp else ""
        if self.index.get(focus_flag(self.here)) not in (None, "", text):
            Queue(self.workspace).add(JobKind.ERASE)
        self.index.set(focus_flag(self.here), text)
        self.index.set(stamp_flag(self.here, layout.STATUS), stamp)
