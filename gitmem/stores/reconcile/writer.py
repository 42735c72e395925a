"""Changing one clone's sessions, so that the store, the editable copy and the index stay in step."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from gitmem.adapters.git.discovery import record_main_worktree, worktrees
from gitmem.base import files, layout, log
from gitmem.base.cache import discard
from gitmem.base.errors import BusyError, DamagedError, GitmemError
from gitmem.base.records import Document, Entry
from gitmem.base.workspace import Workspace
from gitmem.stores.index.index import COMPLETE, Index
from gitmem.stores.queue.jobs import JobKind, Queue
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.sessions.copies import Copies
from gitmem.stores.sessions.session import Session

if TYPE_CHECKING:
    from gitmem.stores.index.analysis import Analyses

T = TypeVar("T")

_REBUILDS = 3
FIRST_INDEXED, FIRST_INDEXED_BYTES = 20, 400_000


class Saved(NamedTuple):
    """A saved session that is yet to be indexed."""

    document: Document
    stale_stamp: str  # of its mark, which goes once it is indexed. It is "" if the copy is behind too


class Writer(Reader):
    """A Reader that may write. It repairs what it finds lost or damaged, from the moment that it is made.

    A hook is `hurried`: it waits only briefly, and leaves anything slow to the worker. `rewrites_tracked`
    allows changes to session files that git tracks; only a command that the user gave may do that. One that
    `indexes_later` leaves what it saves marked as stale, until `index_what_waits` is called.
    """

    def __init__(
        self, workspace: Workspace, hurried: bool = False, rewrites_tracked: bool = False,
        indexes_later: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(workspace, wait=1.0 if hurried else 120.0)
        self.hurried, self._rewrites_tracked = hurried, rewrites_tracked
        self._indexes_later, self._unindexed = indexes_later, list[tuple[Session, str, str]]()
        self.queue = Queue(workspace)
        # Whoever reads through a Writer has reconciled first, though perhaps only the latest sessions.
        self.has_checked_all, self.has_met_edit = True, False
        if not self.store.exists():
            with files.locked(workspace.lock_file("store"), self.wait):
                if not self.store.exists():
                    self._recover()
                    self.store.create()

    @cached_property
    def copies(self) -> dict[str, Copies]:
        """The session/ folder of each worktree, by the worktree's name."""
        record_main_worktree(self.workspace)
        return {name: Copies(worktree, self.store) for name, worktree in worktrees(self.workspace).items()}

    def _recover(self, key: str | None = None) -> None:
        """Bring one session, or all, back from the ref. The copies may be newer, so they are read again."""
        from gitmem.stores.sessions import snapshot

        snapshot.recover(self.workspace, self.store, key)
        for copies in self.copies.values():
            copies.manifest.forget(key)

    def load(self, key: str, expected: bool = False) -> Session | None:
        """Return a session. If its file is damaged, or `expected` and missing, it is recovered first."""
        try:
            session = self.store.load(key)
            if session or not expected:
                return session
        except DamagedError:
            self.store.set_aside(key)
            problem = f"session {key} was damaged, and was read again from its copies"
            log.report(self.workspace, "store", problem)
        self._recover(key)
        return self.store.load(key)

    def _load_teammates(self, key: str) -> Session | None:
        try:
            return self.team.load(key)
        except DamagedError:
            self.team.remove(key)  # the next sync replaces it
            return None

    def may_quote(self, entry: Entry) -> bool:
        if self.has_checked_all or super().may_quote(entry):
            return True
        self.has_met_edit = True
        return False

    def with_index(self, work: Callable[[Index], T]) -> T:
        """Run `work` on the index. A missing or damaged index is built again."""
        path = self.workspace.state / layout.INDEX

        def attempt() -> T:
            with Index(path, wait=0.2 if self.hurried else self.wait) as index:
                if not index.get(COMPLETE):
                    self._complete(index)
                return work(index)

        # Several processes may meet the same damage. Only the first discards the file, and not the new one.
        lock = self.workspace.lock_file("rebuild")  # it gains a dot each time
        for _ in range(_REBUILDS):
            rebuilds = files.read_or_empty(lock)
            try:
                return attempt()
            except DamagedError as error:
                with files.locked(lock, self.wait):
                    if files.read_or_empty(lock) == rebuilds:
                        log.report(
                            self.workspace, "index", f"{str(error).partition(';')[0]}, and was rebuilt"
                        )
                        discard(path)
                        files.append(lock, ".")
        return attempt()

    def _complete(self, index: Index) -> None:
        if not index.count("session"):
            index.put(self.document(session) for key in self._latest_keys() if (session := self.load(key)))
        if self.hurried:
            self.queue.hand_over(JobKind.RECONCILE)
        else:
            self.fill_index(index)
            index.set(COMPLETE, "yes")

    def _latest_keys(self) -> Iterator[str]:
        """Yield the sessions that are indexed first, so that a chat is not blind while the rest follow."""
        found = {}
        for key in self.store.all_keys():
            with suppress(FileNotFoundError):  # it has just been erased
                found[key] = self.store.path(key).stat()
        room = FIRST_INDEXED_BYTES
        for key in sorted(found, key=lambda key: -found[key].st_mtime)[:FIRST_INDEXED]:
            if found[key].st_size <= room:
                room -= found[key].st_size
                yield key

    def take_hand_edits(self, key: str | None = None) -> None:
        """Take hand edits into the store. With `key`, only where that session's files have changed."""
        session = self.load(key) if key else None
        for name, copies in self.copies.items():
            own = session.ledger["name"] if session and session.ledger["home"] == name else ""
            if key is None or not copies.in_step(key, own, stored=session is not None):
                from gitmem.stores.reconcile.hand_edits import HandEdits

                HandEdits(self.workspace, copies, self.load, self.wait).take_all()

    def update_copy_and_index(self, session: Session, index: Index | None = None) -> None:
        """Pass a saved session on to its editable copy and the index. The caller holds its lock."""
        copied = True
        if copies := self.copies.get(session.ledger["home"]):
            try:
                copied = copies.write(session, self._rewrites_tracked)
            except (GitmemError, OSError) as error:
                log.report(self.workspace, "session copy", error)
                copied = not isinstance(error, OSError | BusyError)  # those pass, so it is tried again
        if session.owes_bank:
            self.store.deferred.add(session.key)
        else:
            self.store.deferred.discard(session.key)
        stamps = (
            files.stamp(self.store.path(session.key)),
            self.store.stale.stamp(session.key) if copied else "",
        )
        self._unindexed.append((session, *stamps))
        if index or not self._indexes_later:
            self.index_what_waits(index)

    def index_what_waits(self, index: Index | None = None) -> None:
        if self._unindexed:
            self.index_saved(self.take_unindexed(), index=index)

    @property
    def has_unindexed(self) -> bool:
        return bool(self._unindexed)

    def take_unindexed(self) -> list[Saved]:
        taken, self._unindexed = self._unindexed, []
        with self.links():
            return [Saved(self.document(session, stamp), stale) for session, stamp, stale in taken]

    def index_saved(
        self, saved: list[Saved], analyses: "Analyses | None" = None, index: Index | None = None
    ) -> None:
        """Index the sessions that have not been saved again since. Whoever did that indexes them too."""

        def put(index: Index) -> None:
            documents = (each.document for each in saved)
            # They are compared inside the transaction, so that no newer version is indexed before these.
            index.put(
                (it for it in documents if files.stamp(self.store.path(it.entry.key)) == it.stamp), analyses
            )

        try:
            if index:
                put(index)
            else:
                self.with_index(put)
        except BusyError:
            if not self.hurried:
                raise
            self.queue.hand_over(JobKind.RECONCILE)
        else:
            self.store.stale.discard_unchanged(
                {it.document.entry.key: it.stale_stamp for it in saved if it.stale_stamp}
            )

    @contextmanager
    def editing(self, key: str) -> Iterator[Session | None]:
        """Give a session, with its hand edits and under its lock. Any change to it is saved."""
        self.take_hand_edits(key)
        with self.store.lock(key, self.wait):
            session = self.load(key)
            before = session.encode() if session else ""
            yield session
            if session and session.encode() != before:
                self.store.save(session)
            if session and key in self.store.stale:
                self.update_copy_and_index(session)
