"""What each turn did to each file, as the links database holds it."""

import zlib
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from gitmem.base.text import checksum
from gitmem.stores.links.alignment import carried
from gitmem.stores.links.database import Links, Role, pack, unpack
from gitmem.stores.links.fingerprints import Lines
from gitmem.stores.links.work import TurnWork, Work, lines_of

_SAMPLED_RUNS = 4  # by which an edit is found though both its file's name and its formatting have changed


class Side:
    """The lines that a change added to a file, or those that it removed."""

    def __init__(self, lines: Lines, carried: set[int], origins: Collection[str] = ()) -> None:
        self.lines = lines
        self.carried = carried  # those that it only reformatted or moved
        self.origins = origins  # the files that added lines were carried from

    @cached_property
    def own_hashes(self) -> set[int]:
        return {self.lines.hashes[line] for line in self.own()}

    def own(self) -> set[int]:
        """Return the telling lines that the change really wrote, or deleted."""
        return {line for line, telling in enumerate(self.lines.telling) if telling} - self.carried


def checksum_of_change(added: Side, removed: Side) -> int:
    """Return a number that is the same for two commits that change a file alike."""
    return zlib.crc32(pack(added.own_hashes) + b"-" + pack(removed.own_hashes))


def sides(added: dict[str, Lines], removed: dict[str, Lines]) -> dict[str, tuple[Side, Side]]:
    """Return the added and the removed side of each file of a commit or a turn."""
    origins = carried(added, removed)
    gone: dict[str, set[int]] = {path: set() for path in removed}
    for lines in origins.values():
        for origin in lines.values():
            gone[origin.path].update(origin.lines)
    return {
        path: (
            Side(added[path], set(origins[path]), {origin.path for origin in origins[path].values()}),
            Side(removed[path], gone[path]),
        )
        for path in added
    }


class Edit(NamedTuple):
    number: int
    session: int
    turn: int
    file: str  # the checksum of its path
    path: str  # empty if the session no longer names it
    first: float  # the times of the turn's first and last change to the file
    last: float
    added: Side
    removed: Side

    def short_lines(self) -> set[int]:
        """Return the lines that it wrote, if it changed only short ones, as from `x = 1` to `x = 2`."""
        if self.added.own_hashes or self.removed.own_hashes:
            return set()
        return set(range(len(self.added.lines))) - self.added.carried


class Event(NamedTuple):
    """A commit that holds or removes some lines of an edit."""

    commit: str
    when: int
    live: bool
    role: Role
    path: str
    lines: set[int]


def load_edit(links: Links, number: int) -> Edit:
    row = links.db.execute("SELECT * FROM edits WHERE number = ?", (number,)).fetchone()
    *_, ordered, added, removed, carried_in, carried_off = row
    return Edit._make([
        *row[:7],
        Side(Lines.decode(added, ordered), set(unpack(carried_in))),
        Side(Lines.decode(removed, ordered), set(unpack(carried_off))),
    ])  # fmt: skip


def events_of(links: Links, edit: int) -> list[Event]:
    """Return an edit's history, oldest first."""
    select = """SELECT id, time, live, role, path, sources FROM matches JOIN commits ON number = commit_
                WHERE edit = ? ORDER BY position"""
    rows = links.db.execute(select, (edit,))
    return [Event._make([*head, Role(role), path, set(unpack(blob))]) for *head, role, path, blob in rows]


class Intake:
    """Takes changed sessions in, and notes what is needed to find the commits that they may concern."""

    def __init__(self, links: Links) -> None:
        self.links, self.db = links, links.db
        self.keys: set[int] = set()  # of the new edits' lines and files
        self.since = float("inf")
        self.commits: set[str] = set()  # those that were matched to a turn which has changed
        self.printed: set[str] = set()

    def take(self, works: Iterable[Work]) -> None:
        for work in works:
            if work.turns:
                upsert = (
                    "INSERT INTO sessions VALUES (NULL, ?1, ?2) ON CONFLICT (key) DO UPDATE SET began = ?2"
                )
                self.db.execute(upsert, (work.key, work.began))
            for (session,) in self.db.execute(
                "SELECT number FROM sessions WHERE key = ?", (work.key,)
            ).fetchall():
                self._take_turns(session, work.turns)

    def _take_turns(self, session: int, turns: dict[int, TurnWork]) -> None:
        known = dict(self.db.execute("SELECT turn, checksum FROM turns WHERE session = ?", (session,)))
        wanted = {number: checksum(repr(turn)) for number, turn in turns.items()}
        for number in sorted(known.keys() | wanted.keys()):
            if known.get(number) != wanted.get(number):
                self.db.execute("DELETE FROM fates WHERE session = ?", (session,))
                if number in known:
                    self._drop(session, number)
                if number in wanted:
                    self._add(session, number, turns[number], wanted[number])
        if not turns:
            self.db.execute("DELETE FROM fate_files WHERE session = ?", (session,))
            self.db.execute("DELETE FROM sessions WHERE number = ?", (session,))

    def _drop(self, session: int, turn: int) -> None:
        of_turn = "session = ?1 AND turn = ?2"
        of_edits = f"edit IN (SELECT number FROM edits WHERE {of_turn})"
        select = f"""SELECT id FROM commits WHERE number IN (
                     SELECT commit_ FROM matches WHERE {of_edits}
                     UNION SELECT commit_ FROM links WHERE {of_turn})"""
        self.commits.update(name for (name,) in self.db.execute(select, (session, turn)))
        for table in ("matches", "prints", "originals"):
            self.db.execute(f"DELETE FROM {table} WHERE {of_edits}", (session, turn))
        for table in ("edits", "turns", "printed", "links"):
            self.db.execute(f"DELETE FROM {table} WHERE {of_turn}", (session, turn))

    def _add(self, session: int, turn: int, work: TurnWork, state: str) -> None:
        both = {file: lines_of(lines) for file, lines in work.files.items()}
        files = sides({file: both[file][0] for file in both}, {file: both[file][1] for file in both})
        for file, (added, removed) in files.items():
            first, last, path = work.files[file]["first"], work.files[file]["last"], work.paths.get(file, "")
            row = (
                session, turn, file, path, first, last, added.lines.ordered,
                added.lines.encode(), removed.lines.encode(), pack(added.carried), pack(removed.carried),
            )  # fmt: skip
            edit = self.db.execute(f"INSERT INTO edits VALUES (NULL{', ?' * len(row)})", row).lastrowid
            prints = added.own_hashes.union(sorted(added.lines.run_set)[:_SAMPLED_RUNS])
            self.db.executemany("INSERT INTO prints VALUES (?, ?)", ((each, edit) for each in prints))
            self.keys |= {int(file, 16), *prints, *map(file_key, self.links.names(path, later=True))}
            self.since = min(self.since, first)
        written = sum(len(added.own()) for added, _ in files.values())
        deleted = sum(len(removed.own()) for _, removed in files.values())
        self.db.execute("INSERT INTO turns VALUES (?, ?, ?, ?, ?)", (session, turn, state, written, deleted))
        self.db.executemany(
            "INSERT INTO printed VALUES (?, ?, ?)", ((session, turn, id) for id in work.printed)
        )
        self.printed.update(work.printed)


def file_key(path: str) -> int:
    """Return a path's checksum as a number."""
    return zlib.crc32(path.encode(errors="replace"))
