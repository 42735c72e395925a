"""Reading a clone from outside it. Not one of its files may change, so nothing is reconciled there."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from gitmem.adapters.git.discovery import worktrees
from gitmem.base import files, finishing, layout, skipped
from gitmem.base.errors import DamagedError, GitmemError
from gitmem.base.paths import abbreviate_home
from gitmem.base.records import Entry
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace
from gitmem.stores.index.index import COMPLETE, Index
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.sessions.manifest import Manifest, ManifestEntry
from gitmem.stores.sessions.session import Session

T = TypeVar("T")
SLOW_TO_INDEX = 20  # sessions


class Visitor(Reader):
    """A Reader of another clone's sessions. It keeps the index open until `close`."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace._replace(visited=True), wait=1.0)
        self._path = workspace.state / layout.INDEX
        self._index: Index | None = None
        self._opened_at = ""  # the stamp of the index's file
        self.trusts_index = True

    @property
    def index(self) -> Index:
        """The clone's index. One that is missing, unfinished, damaged or of another version is built here."""
        if not self._index:
            finishing.wait(self.workspace.state, finishing.COMMAND_SECONDS)
            self._index = self._stored_index() or self._index_in_memory()
        return self._index

    def _stored_index(self) -> Index | None:
        if not self.trusts_index:
            return None
        self._opened_at = files.stamp(self._path)
        with suppress(GitmemError):
            index = Index(self._path, self.wait, untouched=True)
            if index.get(COMPLETE):
                return index
            index.db.close()
        return None

    def _index_in_memory(self) -> Index:
        if len(self.store.all_keys()) >= SLOW_TO_INDEX:
            root = self.workspace.root
            way_out = f"`git -C {shlex.quote(str(root))} mem flush` makes it fast"
            skipped.add_place(
                root, f"{abbreviate_home(root)} has no current index, so it is slow to search; {way_out}"
            )
        index = Index(None)
        with self.links():
            self.fill_index(index)
        return index

    @property
    def index_moved(self) -> bool:
        """Whether the index was written while it was open. It is read without a lock."""
        return bool(self._index and not self._index.in_memory and files.stamp(self._path) != self._opened_at)

    def close(self) -> None:
        if self._index:
            self._index.db.close()
        self._index = None

    def with_index(self, work: Callable[[Index], T]) -> T:
        return work(self.index)

    def load_any(self, key: str, expected: bool = False) -> Session | None:
        try:
            return super().load_any(key, expected)
        except DamagedError:  # it costs only itself, until a command in that clone repairs it
            return None

    @cached_property
    def _manifests(self) -> list[Manifest]:
        return [Manifest(worktree) for worktree in worktrees(self.workspace).values()]

    def may_quote(self, entry: Entry) -> bool:
        store = self.team if entry.kind == "team" else self.store
        if not entry.is_session or entry.key in self.store.stale or not store.path(entry.key).exists():
            return False
        return not any(_is_edited(manifest, entry) for manifest in self._manifests)


def _is_edited(manifest: Manifest, entry: Entry) -> bool:
    """Tell whether a session's files in one worktree may hold an edit or a deletion that the store lacks."""
    listed = manifest.entries_of(entry.key)
    if not listed and entry.kind == "session" and entry.home == manifest.worktree.name:
        return (manifest.worktree.bank / entry.source).is_file()  # nothing says what it should hold
    return not all(_is_as_listed(manifest, file, manifest.folder / file.name) for file in listed.values())


def _is_as_listed(manifest: Manifest, listed: ManifestEntry, path: Path) -> bool:
    if listed.has_stamp(stamp := files.stamp(path)):
        return True
    if not stamp:
        return not manifest.has_marker  # removing the whole folder deletes no session
    try:  # a copy of the clone, or a `chmod`, changes every stamp
        return checksum(files.read_text(path)) == listed.text
    except (GitmemError, OSError):
        return False
