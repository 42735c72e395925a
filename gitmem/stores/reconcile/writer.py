"""Keeping the store, its editable copies, the index and the ref in step with each other."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TypeVar

from gitmem.adapters.git.discovery import worktrees
from gitmem.base import files, layout, log
from gitmem.base.cache import discard
from gitmem.base.errors import BusyError, DamagedError, GitmemError
from gitmem.base.records import Document, Entry, Part
from gitmem.base.workspace import Workspace
from gitmem.stores.index.index import COMPLETE, Index
from gitmem.stores.links.database import Link, Links
from gitmem.stores.queue.jobs import JobKind, Queue
from gitmem.stores.reconcile import note_index
from gitmem.stores.sessions.copies import Copies
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.store import Store

T = TypeVar("T")


class Upkeep:
    """A hook is `hurried`: it waits briefly, and leaves anything slow to the worker."""

    def __init__(self, workspace: Workspace, hurried: bool = False) -> None:
        self.workspace, self.hurried = workspace, hurried
        self.wait = 1.0 if hurried else 120.0
        self.store, self.team = Store(workspace), Store(workspace, layout.TEAM)
        self.queue = Queue(workspace)
        self.rewrites_tracked = False  # only a command that the user gave may dirty the bank
        self._links: Links | None = None
        if not self.store.exists():
            self._start_store()

    @cached_property
    def copies(self) -> dict[str, Copies]:
        return {name: Copies(worktree, self.store) for name, worktree in worktrees(self.workspace).items()}

    def _start_store(self) -> None:
        """A store that was lost comes back from the ref, and then from the copies, which may be newer."""
        from gitmem.stores.sessions import snapshot

        with files.locked(self.workspace.lock_file("store"), self.wait):
            if not self.store.exists():
                snapshot.recover(self.workspace, self.store)
                for copies in self.copies.values():
                    copies.manifest.forget()
                self.store.create()

    def load(self, key: str, expected: bool = False) -> Session | None:
        """A session. If its file is damaged, or `expected` and missing, the ref's version takes its place."""
        try:
            session = self.store.load(key)
            if session or not expected:
                return session
        except DamagedError:
            self.store.set_aside(key)
            log.report(
                self.workspace, "store", f"session {key} was damaged, and was read again from its copies"
            )
        from gitmem.stores.sessions import snapshot

        snapshot.recover(self.workspace, self.store, key)
        for copies in self.copies.values():
            copies.manifest.forget(key)
        return self.store.load(key)

    def read(self, key: str, expected: bool = False) -> Session | None:
        """This clone's session, or else a teammate's. The next sync replaces a damaged one of theirs."""
        if self.store.path(key).exists() or not self.team.path(key).exists():
            return self.load(key, expected)
        try:
            return self.team.load(key)
        except DamagedError:
            self.team.remove(key)
            return None

    def with_index(self, work: Callable[[Index], T]) -> T:
        """Run `work` on the index; a damaged one is made anew."""

        def attempt() -> T:
            with Index(self.workspace.state / layout.INDEX, wait=0.2 if self.hurried else self.wait) as index:
                if not index.get(COMPLETE):
                    self._complete(index)
                return work(index)

        try:
            return attempt()
        except DamagedError as error:
            log.report(self.workspace, "index", f"{str(error).partition(';')[0]}, and was rebuilt")
            discard(self.workspace.state / layout.INDEX)
            return attempt()

    def _complete(self, index: Index) -> None:
        if self.hurried:
            self.queue.hand_over(JobKind.RECONCILE)
        else:
            self.match_store(index)
            index.set(COMPLETE, "yes")

    def match_store(self, index: Index) -> None:
        """Index each session that the index lacks or has an older version of."""
        for kind, store in (("team", self.team), ("session", self.store)):
            indexed, keys = index.stamps(kind), store.all_keys()
            index.remove(kind, indexed.keys() - set(keys))
            outdated = [key for key in keys if indexed.get(key) != files.stamp(store.path(key))]
            index.put(self.document(session) for key in outdated if (session := self.read(key)))

    @contextmanager
    def _reading_links(self) -> Iterator[Links | None]:
        """Nested uses share one connection. The next linking rebuilds damaged links, and indexes again."""
        if self._links or not (self.workspace.state / layout.LINKS).exists():
            yield self._links
            return
        with suppress(DamagedError):
            self._links = Links(self.workspace, self.wait)
        try:
            yield self._links
        finally:
            if self._links:
                self._links.db.close()
            self._links = None

    def links_of(self, key: str) -> list[Link]:
        with suppress(sqlite3.DatabaseError), self._reading_links() as links:
            return links.of_session(key) if links else []
        return []

    def document(self, session: Session) -> Document:
        """With the messages of its commits, which are searched as part of it."""
        from gitmem.stores.sessions.documents import document

        own = self.store.path(session.key).exists()
        entry, parts, stamp = document(
            session, files.stamp((self.store if own else self.team).path(session.key))
        )
        if not own:
            entry = entry._replace(kind="team", source=f"team/{entry.source.rpartition('/')[2]}")
        commits = {link.message: link for link in self.links_of(session.key)} if parts else {}
        messages = (
            Part(f"c{c.commit[:7]}", entry.when, body=c.message, branch=entry.branch)
            for c in commits.values()
        )
        return Document(entry, (*parts, *messages), stamp)

    def take_hand_edits(self, key: str | None = None) -> None:
        """In every worktree. For one session, only folders where its own files changed are read."""
        session = self.load(key) if key else None
        for name, copies in self.copies.items():
            own = session.ledger["name"] if session and session.ledger["home"] == name else ""
            if key is None or not copies.in_step(key, own, stored=session is not None):
                self._take_folder(copies)

    def _take_folder(self, copies: Copies) -> None:
        from gitmem.stores.reconcile.hand_edits import HandEdits

        HandEdits(self.workspace, copies, self.load, self.wait).take_all()

    def publish(self, session: Session, index: Index | None = None) -> None:
        """Pass a saved session on to its copy and the index. The caller holds its lock."""
        copied = True
        if copies := self.copies.get(session.ledger["home"]):
            try:
                copied = copies.write(session, self.rewrites_tracked)
            except (GitmemError, OSError) as error:
                log.report(self.workspace, "session copy", error)
                copied = not isinstance(error, OSError | BusyError)  # those pass, so it is tried again
        (self.store.deferred.add if session.owes_bank else self.store.deferred.discard)(session.key)
        documents = [self.document(session)]
        try:
            index.put(documents) if index else self.with_index(lambda index: index.put(documents))
        except BusyError:
            if not self.hurried:
                raise
            self.queue.hand_over(JobKind.RECONCILE)
        else:
            if copied:
                self.store.stale.discard(session.key)

    @contextmanager
    def editing(self, key: str) -> Iterator[Session | None]:
        """A session with its hand edits taken up, under its lock. Any change to it is saved."""
        self.take_hand_edits(key)
        with self.store.lock(key, self.wait):
            session = self.load(key)
            before = session.encode() if session else ""
            yield session
            if session and session.encode() != before:
                self.store.save(session)
            if session and key in self.store.stale:
                self.publish(session)
        self.erase_removed_text()

    def update_recent(self) -> None:
        """Rewrite `_recent.md` here, and wherever else there is one. A tracked one is left alone."""
        from gitmem.stores.reconcile import recent_file

        entries = self.with_index(lambda index: recent_file.window(self.workspace, index))
        for name, copies in self.copies.items():
            wanted = files.stamp(copies.folder / recent_file.NAME) or (
                entries and name == self.workspace.worktree.name
            )
            if wanted and copies.worktree.in_bank(layout.COPIES) and not copies.is_tracked(recent_file.NAME):
                recent_file.write(copies, entries)

    def settle(self, keys: list[str]) -> None:
        def publish_all(index: Index) -> None:
            for key in keys:
                with self.store.lock(key, self.wait):
                    if session := self.load(key):
                        self.publish(session, index)
                    else:
                        index.remove("session", [key])
                        theirs = self.read(key)
                        index.put([self.document(theirs)]) if theirs else index.remove("team", [key])
                        self.store.stale.discard(key)

        if keys:
            with self._reading_links():
                self.with_index(publish_all)

    def refresh_notes(self, index: Index) -> None:
        note_index.refresh_notes(self.workspace, index)

    def refresh(self) -> None:
        """What every command does first."""
        self.catch_up()
        self.erase_removed_text()

    def catch_up(self) -> None:
        self.take_hand_edits()
        self.with_index(self.refresh_notes)
        if stale := self.store.stale.all():
            self.take_hand_edits()  # a session that indexing found damaged has its copy to read
            self.settle(sorted({*stale, *self.store.stale.all()}))

    def refresh_entries(self, entries: list[Entry]) -> None:
        """As `refresh`, but only for these."""
        keys = [entry.key for entry in entries if entry.kind != "note"]
        for key in keys:
            self.take_hand_edits(key)
        if len(keys) < len(entries):
            self.with_index(self.refresh_notes)
        self.settle([key for key in keys if key in self.store.stale])
        self.erase_removed_text()

    def erase_removed_text(self) -> None:
        """Replace the places where dropped text lingers. The job is queued before any text is dropped."""
        if not (job := self.queue.find(JobKind.ERASE)):
            return
        if self.hurried:
            self.queue.wake()
            return
        from gitmem.features.forget.derived_text import erase  # too slow for a hook to load

        with self.queue.taken(job):
            try:
                erase(self)
            except (GitmemError, OSError) as error:
                log.report(self.workspace, "erasing removed text", error)
                self.queue.hand_over(JobKind.ERASE)

    def save(self) -> None:
        from gitmem.stores.sessions import snapshot

        snapshot.save(self.workspace, self.store)
