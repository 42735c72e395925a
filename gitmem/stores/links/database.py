"""The links between sessions and commits: a cache of the store and of git, in SQLite."""

import json
import re
from array import array
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from gitmem.base import layout
from gitmem.base.cache import Cache
from gitmem.base.workspace import Workspace
from gitmem.stores.links import glance

WHOLE_SESSION = -1  # in place of a turn's number


def pack(numbers: Iterable[int]) -> bytes:
    return array("q", sorted(numbers)).tobytes()


def unpack(blob: bytes) -> "array[int]":
    return array("q", blob)


def is_traceable(path: str) -> bool:
    """Return whether a path is valid UTF-8, as SQLite needs, and is on one line, as git needs."""
    return path.isprintable() or not re.search("[\n\ud800-\udfff]", path)


class Link(NamedTuple):
    session: str
    turn: int  # the one that wrote most of the commit
    commit: str
    message: str
    when: int
    lines: int
    corrected: int = 0  # the session's lines that the commit corrects, if that is all that links them

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class Role(StrEnum):
    """What a commit's lines have to do with a turn."""

    WROTE = "wrote"
    DELETED = "deleted"
    CARRIED = "carried"  # the turn only formatted or moved them
    MOVED = "moved"  # the commit only formats or moves lines that the turn wrote
    MAY_MOVE = "may move"  # it seems to, but a turn deleted them, so they may be someone's copy
    WROTE_EARLIER = "wrote earlier"  # an ancestor had them, and the commit brings them back or copies them
    COPIES = "copies"  # an ancestor has them still; this only keeps other turns from claiming them
    DELETED_EARLIER = "deleted earlier"
    OVERWRITES = "overwrites"  # the commit removes lines that the turn wrote, and puts none like them there
    ADAPTS = "adapts"  # it replaces them with lines that keep most of their names
    REVERTS_WRITING = "reverts writing"
    REVERTS_DELETING = "reverts deleting"


class Author(NamedTuple):
    session: str
    turn: int
    role: Role


class Links(Cache):
    """An *edit* is what one turn did to one file. A *match* is the part of an edit that a commit holds.

    An *original* is a commit that only seemed to hold an edit: the turn copied from it.
    Every commit has a `digest` of its message, and the `message` itself if it has a match or a link.
    One that reverts an edit has `changes`: a checksum of what it does to each file.
    """

    VERSION = glance.VERSION
    SCHEMA = """
        CREATE TABLE commits (
            number INTEGER PRIMARY KEY, id TEXT UNIQUE, position INTEGER, live INTEGER,
            time INTEGER, committed INTEGER, digest INTEGER, message TEXT, keys BLOB, changes BLOB);
        CREATE INDEX commits_by_time ON commits (time);
        CREATE TABLE unread (id TEXT PRIMARY KEY) WITHOUT ROWID;
        CREATE TABLE reverts (target TEXT, id TEXT, PRIMARY KEY (target, id)) WITHOUT ROWID;
        CREATE INDEX reverts_by_id ON reverts (id);
        CREATE TABLE renames (old TEXT, new TEXT, PRIMARY KEY (old, new)) WITHOUT ROWID;
        CREATE INDEX renames_by_new ON renames (new);
        CREATE TABLE sessions (number INTEGER PRIMARY KEY, key TEXT UNIQUE, began REAL);
        CREATE TABLE turns (
            session INTEGER, turn INTEGER, checksum TEXT, added INTEGER, removed INTEGER,
            PRIMARY KEY (session, turn)) WITHOUT ROWID;
        CREATE TABLE edits (
            number INTEGER PRIMARY KEY, session INTEGER, turn INTEGER, file TEXT, path TEXT,
            first REAL, last REAL, ordered INTEGER, added TEXT, removed TEXT, carried BLOB, carried_off BLOB);
        CREATE INDEX edits_by_turn ON edits (session, turn);
        CREATE INDEX edits_by_file ON edits (file);
        CREATE TABLE prints (print INTEGER, edit INTEGER, PRIMARY KEY (print, edit)) WITHOUT ROWID;
        CREATE INDEX prints_by_edit ON prints (edit);
        CREATE TABLE printed (session INTEGER, turn INTEGER, prefix TEXT);
        CREATE INDEX printed_by_prefix ON printed (prefix);
        CREATE TABLE matches (
            commit_ INTEGER, edit INTEGER, role TEXT, path TEXT, numbers BLOB, sources BLOB);
        CREATE INDEX matches_by_commit ON matches (commit_);
        CREATE INDEX matches_by_edit ON matches (edit);
        CREATE INDEX matches_by_path ON matches (path);
        CREATE TABLE originals (edit INTEGER, id TEXT, PRIMARY KEY (edit, id)) WITHOUT ROWID;
        CREATE TABLE links (
            session INTEGER, commit_ INTEGER, turn INTEGER, lines INTEGER, corrected INTEGER,
            PRIMARY KEY (session, commit_)) WITHOUT ROWID;
        CREATE INDEX links_by_commit ON links (commit_);
        CREATE TABLE fates (
            session INTEGER, worktree TEXT, turn INTEGER, fate TEXT, kept INTEGER, total INTEGER,
            PRIMARY KEY (session, worktree, turn)) WITHOUT ROWID;
        CREATE TABLE fate_files (path TEXT, session INTEGER, PRIMARY KEY (path, session)) WITHOUT ROWID
    """

    def __init__(self, workspace: Workspace, wait: float = 60.0, read_only: bool = False) -> None:
        super().__init__(workspace.state / layout.LINKS, wait, read_only, untouched=workspace.visited)
        self.db.execute("PRAGMA cache_size = -32000")  # in KB; a first linking writes all over the file

    def _links(self, condition: str, *values: str) -> list[Link]:
        rows = self.db.execute(
            f"""SELECT key, turn, id, message, time, lines, corrected FROM links
                JOIN sessions ON sessions.number = session JOIN commits ON commits.number = commit_
                WHERE live AND {condition} ORDER BY time, position, lines DESC""",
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

    def authors(self, commit: str, path: str) -> dict[int, list[Author]]:
        """Return the turns behind the lines that a commit adds to a file, by their numbers in that commit."""
        select = """SELECT numbers, key, turn, role FROM matches JOIN edits ON edits.number = edit
                    JOIN sessions ON sessions.number = session
                    WHERE commit_ = (SELECT number FROM commits WHERE id = ?) AND matches.path = ?
                    AND role IN ('wrote', 'wrote earlier', 'moved', 'may move', 'carried')
                    ORDER BY role = 'carried'"""
        found: dict[int, list[Author]] = {}
        for numbers, key, turn, role in self.db.execute(select, (commit, path)) if is_traceable(path) else ():
            for number in unpack(numbers):
                found.setdefault(number, []).append(Author(key, turn, Role(role)))
        return found

    def message_behind(self, key: str, turn: int, path: str) -> str:
        """Return the message of the first commit that holds a turn's lines in a file, or "" if none does."""
        select = """SELECT message FROM sessions JOIN edits ON session = sessions.number
                    JOIN matches ON edit = edits.number JOIN commits ON commits.number = commit_
                    WHERE key = ? AND turn = ? AND role = 'wrote' AND live AND message != ''
                    AND matches.path IN (SELECT value FROM json_each(?)) ORDER BY time, position"""
        names = json.dumps(self.names(path, later=False))
        return str((self.db.execute(select, (key, turn, names)).fetchone() or ("",))[0])

    def shares(self, commit: str) -> Counter[Author]:
        """Return how many of a commit's lines each turn has a part in."""
        select = """SELECT numbers, key, turn, role FROM matches JOIN edits ON edits.number = edit
                    JOIN sessions ON sessions.number = session
                    WHERE commit_ = (SELECT number FROM commits WHERE id = ?)
                    AND role NOT IN ('overwrites', 'adapts')"""
        found: Counter[Author] = Counter()
        for numbers, key, turn, role in self.db.execute(select, (commit,)):
            found[Author(key, turn, Role(role))] += len(unpack(numbers))
        return found

    def names(self, path: str, later: bool) -> list[str]:
        return glance.file_names(self.db, path, later) if is_traceable(path) else []

    def unread(self) -> list[str]:
        """Return the commits whose lines a shallow or partial clone could not give."""
        return [row[0] for row in self.db.execute("SELECT id FROM unread JOIN commits USING (id) WHERE live")]

    def repeated_by(self, commit: str) -> list[tuple[str, bool]]:
        """Return the commits that this one reverts (True), and those it may be a cherry-pick of (False)."""
        select = """SELECT target, 1 FROM reverts WHERE id = ?1 AND target != '' UNION ALL
                    SELECT twin.id, 0 FROM commits AS this JOIN commits AS twin USING (time, digest)
                    WHERE this.id = ?1 AND twin.live AND twin.position < this.position"""
        return [(name, bool(is_reverted)) for name, is_reverted in self.db.execute(select, (commit,))]

    def began(self) -> float:
        """Return when the oldest session began. No earlier commit has a chat behind it."""
        return float(self.db.execute("SELECT min(began) FROM sessions").fetchone()[0] or "inf")

    def has_matches(self, path: str, role: Role | None = None) -> bool:
        """Tell whether any turn has a part in the file, under this name or an earlier one."""
        select = "SELECT 1 FROM matches WHERE path = ? AND role = coalesce(?, role)"
        return any(self.db.execute(select, (name, role)).fetchone() for name in self.names(path, later=False))

    def turn_at(self, key: str, anchor: str) -> int:
        """Return the turn whose fate a part of a session shows: its own, or the one behind a commit."""
        if re.fullmatch("[0-9]{1,9}", anchor):
            return int(anchor)
        turns = (link.turn for link in self.of_session(key) if anchor.startswith(f"c{link.commit[:7]}"))
        return next(turns, WHOLE_SESSION)

    def head_of_fates(self, worktree: str) -> str | None:
        return self.get(f"head of {worktree}")

    def lacks_fate(self, key: str, worktree: str) -> bool:
        """Tell whether a session has no fate here. Linking in one worktree drops it in all of them."""
        select = """SELECT 1 FROM sessions WHERE key = ?
                    AND NOT EXISTS (SELECT 1 FROM fates WHERE session = number AND worktree = ?)"""
        return bool(self.db.execute(select, (key, worktree)).fetchone())

    def fate(self, key: str, worktree: str, turn: int = WHOLE_SESSION) -> tuple[str, int, int]:
        """Return a session's or turn's fate, how many of its changed lines stand at HEAD, and of how many."""
        select = """SELECT fate, kept, total FROM fates JOIN sessions ON number = session
                    WHERE key = ? AND worktree = ? AND turn = ?"""
        row: tuple[str, int, int] | None = self.db.execute(select, (key, worktree, turn)).fetchone()
        return row or ("unknown", 0, 0)
