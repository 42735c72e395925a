"""The links between sessions and commits: a cache of the store and of git, in SQLite."""

from collections.abc import Iterable
from typing import NamedTuple

from gitmem.base import layout
from gitmem.base.cache import Cache
from gitmem.base.workspace import Workspace


class Link(NamedTuple):
    session: str
    turn: int  # the one that wrote most of the commit
    commit: str
    message: str
    when: int
    lines: int

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class Links(Cache):
    VERSION = 2
    SCHEMA = """
        CREATE TABLE commits (
            number INTEGER PRIMARY KEY, id TEXT UNIQUE, time INTEGER, message TEXT, live INTEGER, keys BLOB);
        CREATE INDEX commits_by_time ON commits (time);
        CREATE TABLE unread (id TEXT PRIMARY KEY) WITHOUT ROWID;
        CREATE TABLE reverts (target TEXT, id TEXT, PRIMARY KEY (target, id)) WITHOUT ROWID;
        CREATE INDEX reverts_by_id ON reverts (id);
        CREATE TABLE renames (old TEXT, new TEXT, PRIMARY KEY (old, new)) WITHOUT ROWID;
        CREATE TABLE sessions (number INTEGER PRIMARY KEY, key TEXT UNIQUE, checksum TEXT, began REAL);
        CREATE TABLE turns (
            session INTEGER, turn INTEGER, size INTEGER, PRIMARY KEY (session, turn)) WITHOUT ROWID;
        CREATE TABLE lines (
            key INTEGER, session INTEGER, turn INTEGER, first REAL, last REAL,
            PRIMARY KEY (key, session, turn)) WITHOUT ROWID;
        CREATE INDEX lines_by_session ON lines (session);
        CREATE TABLE net (session INTEGER, path TEXT, hashes BLOB, PRIMARY KEY (session, path));
        CREATE INDEX net_by_path ON net (path);
        CREATE TABLE printed (session INTEGER, turn INTEGER, prefix TEXT);
        CREATE INDEX printed_by_prefix ON printed (prefix);
        CREATE TABLE matches (
            commit_ INTEGER, key INTEGER, session INTEGER, turn INTEGER,
            PRIMARY KEY (commit_, key)) WITHOUT ROWID;
        CREATE INDEX matches_by_session ON matches (session, key);
        CREATE TABLE links (
            session INTEGER, commit_ INTEGER, turn INTEGER, lines INTEGER,
            PRIMARY KEY (session, commit_)) WITHOUT ROWID;
        CREATE INDEX links_by_commit ON links (commit_);
        CREATE TABLE fates (
            session INTEGER, worktree TEXT, fate TEXT, kept INTEGER, total INTEGER,
            PRIMARY KEY (session, worktree)) WITHOUT ROWID
    """

    def __init__(self, workspace: Workspace, wait: float = 60.0, read_only: bool = False) -> None:
        super().__init__(workspace.state / layout.LINKS, wait, read_only)

    def _links(self, condition: str, *values: str) -> list[Link]:
        rows = self.db.execute(
            f"""SELECT key, turn, id, message, time, lines FROM links
                JOIN sessions ON sessions.number = session JOIN commits ON commits.number = commit_
                WHERE live AND {condition} ORDER BY time, commits.number, lines DESC""",
            values,
        )
        return [Link(*row) for row in rows]

    def key_of(self, session: int) -> str:
        return str(self.db.execute("SELECT key FROM sessions WHERE number = ?", (session,)).fetchone()[0])

    def of_session(self, key: str) -> list[Link]:
        return self._links("key = ?", key)

    def of_commit(self, commit: str) -> list[Link]:
        return self._links("id = ?", commit)

    def all(self) -> list[Link]:
        return self._links("1")

    def writers(self, commit: str, keys: Iterable[int]) -> list[tuple[str, int]]:
        """Return the session and turn that wrote each of these lines of a commit, where one is known."""
        select = """SELECT sessions.key, turn FROM matches JOIN sessions ON sessions.number = session
                    WHERE commit_ = (SELECT number FROM commits WHERE id = ?) AND matches.key = ?"""
        return [row for key in keys for row in self.db.execute(select, (commit, key))]

    def unread(self) -> list[str]:
        """Return the commits whose lines a shallow or partial clone could not give."""
        return [row[0] for row in self.db.execute("SELECT id FROM unread JOIN commits USING (id) WHERE live")]

    def restored_by(self, commit: str) -> list[str]:
        """Return the commits that this one brings back, by reverting their revert."""
        select = """WITH RECURSIVE undone (id, back) AS (
                    VALUES (?1, 1) UNION SELECT target, NOT back FROM reverts JOIN undone USING (id))
                    SELECT id FROM undone WHERE back AND id != ?1"""
        return [row[0] for row in self.db.execute(select, (commit,))]

    def head_of_fates(self, worktree: str) -> str | None:
        return self.get(f"head of {worktree}")

    def lacks_fate(self, key: str, worktree: str) -> bool:
        """Tell whether a session has no fate here. Linking in one worktree drops it in all of them."""
        select = """SELECT 1 FROM sessions WHERE key = ?
                    AND NOT EXISTS (SELECT 1 FROM fates WHERE session = number AND worktree = ?)"""
        return bool(self.db.execute(select, (key, worktree)).fetchone())

    def fate(self, key: str, worktree: str) -> tuple[str, int, int]:
        """Return a session's fate, how many of its lines HEAD has, and how many it wrote."""
        select = """SELECT fate, kept, total FROM fates JOIN sessions ON number = session
                    WHERE key = ? AND worktree = ?"""
        row: tuple[str, int, int] | None = self.db.execute(select, (key, worktree)).fetchone()
        return row or ("unknown", 0, 0)
