"""Reading one clone's sessions, index and links, without writing anything."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from gitmem.base import files, layout
from gitmem.base.errors import DamagedError
from gitmem.base.records import Document, Entry, Part
from gitmem.base.workspace import Workspace
from gitmem.stores.index.index import Index
from gitmem.stores.links.database import Link, Links
from gitmem.stores.reconcile.unchanged import is_session_unchanged, is_unchanged
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.store import Store

T = TypeVar("T")


class Reader:
    """The memory of any clone, as it is stored. A Reader repairs nothing and takes up no hand edit."""

    def __init__(self, workspace: Workspace, wait: float = 120.0) -> None:
        self.workspace, self.wait = workspace, wait
        self.store, self.team = Store(workspace), Store(workspace, layout.TEAM)
        self._links: Links | None = None

    def load(self, key: str, expected: bool = False) -> Session | None:
        """Return one of this clone's own sessions. `expected` says that the index or a copy names it."""
        return self.store.load(key)

    def load_any(self, key: str, expected: bool = False) -> Session | None:
        """Return this clone's session, or else a teammate's."""
        if self.store.path(key).exists() or not self.team.path(key).exists():
            return self.load(key, expected)
        return self._load_teammates(key)

    def _load_teammates(self, key: str) -> Session | None:
        return self.team.load(key)

    def with_index(self, work: Callable[[Index], T]) -> T:
        """Run `work` on the index. If there is none of this version, one is built in memory."""
        with Index(self.workspace.state / layout.INDEX, self.wait, read_only=True) as index:
            if index.in_memory:
                self.fill_index(index)
            return work(index)

    def fill_index(self, index: Index) -> None:
        """Index each session that the index lacks or has an older version of."""
        for kind, store in (("team", self.team), ("session", self.store)):
            indexed, keys = index.stamps(kind), store.all_keys()
            index.remove(kind, indexed.keys() - set(keys))
            outdated = [key for key in keys if indexed.get(key) != files.stamp(store.path(key))]
            index.put(self.document(session) for key in outdated if (session := self.load_any(key)))

    def may_quote(self, entry: Entry) -> bool:
        """Tell whether the stored text is safe to show: a hand edit may have taken some of it back."""
        if entry.kind != "note":
            return is_session_unchanged(self.workspace, entry.key)
        return self.with_index(lambda index: is_unchanged(self.workspace, index, entry))

    @contextmanager
    def links(self) -> Iterator[Links | None]:
        """Open the links for reading, or give None if they are damaged. Nested uses share one connection."""
        if self._links:
            yield self._links
            return
        with suppress(DamagedError):  # the next linking rebuilds them
            self._links = Links(self.workspace, self.wait, read_only=True)
        try:
            yield self._links
        finally:
            if self._links:
                self._links.db.close()
            self._links = None

    def links_of(self, key: str) -> list[Link]:
        with suppress(sqlite3.DatabaseError), self.links() as links:
            return links.of_session(key) if links else []
        return []

    def document(self, session: Session, stamp: str = "") -> Document:
        """Return a session as search sees it, with the messages of its commits as extra parts.

        `stamp` is that of its own file when it was saved, if that may have changed since.
        """
        from gitmem.stores.sessions.documents import document

        own = bool(stamp) or self.store.path(session.key).exists()
        stamp = stamp or files.stamp((self.store if own else self.team).path(session.key))
        entry, parts, _, decisions = document(session, stamp)
        if self.workspace.worktree.bankless:
            entry = entry._replace(kind="session" if own else "team", source="session" if own else "team")
        elif not own:
            entry = entry._replace(kind="team", source=f"team/{entry.source.rpartition('/')[2]}")
        # A commit's message may repeat the chat's private words, which gitmem no longer knows.
        linked = self.links_of(session.key) if parts else []
        commits = {link.message: link for link in linked} if linked and not session.text.has_private else {}
        messages = (
            Part(f"c{link.commit[:7]}", entry.when, body=link.message, branch=entry.branch)
            for link in commits.values()
        )
        return Document(entry, (*parts, *messages), stamp, decisions)
