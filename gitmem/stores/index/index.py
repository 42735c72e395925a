"""The search index: a cache of every session and note, in SQLite."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from gitmem.base.cache import Cache, busy
from gitmem.base.records import Document, Entry, Part
from gitmem.base.text import checksum
from gitmem.stores.index.counting import Changes
from gitmem.stores.index.database import BLOCK_BITS, SCHEMA, VERSION, storable

if TYPE_CHECKING:  # a hook that only reads starts faster without it
    from gitmem.stores.index.analysis import Analyses, Analysis

# The index keeps flags on its own freshness, so that a hook can judge it without reading any file.
COMPLETE = "complete"
UNTAGGED = " untagged"  # ends the stamp of a note that a hook indexed without its tags
WORKTREES = "worktrees with notes"
_LONGEST_NAME = 1000  # SQLite refuses a long pattern
ENTRY_COLUMNS = ", ".join("time" if field == "when" else field for field in Entry._fields)


def notes_flag(worktree: str) -> str:
    return f"notes of {worktree}"


def stamp_flag(worktree: str, file: str) -> str:
    return f"stamp of {file} in {worktree}"


def focus_flag(worktree: str) -> str:
    return f"focus of {worktree}"


def state_of(stamps: dict[str, str]) -> str:
    return checksum(repr(sorted(stamps.items())))


class Filters(NamedTuple):
    """Conditions that one part must meet together."""

    since: float | None = None
    branch: str | None = None
    file: str | None = None
    author: str | None = None  # any part of the name, in any letter case

    def condition(self) -> tuple[str, list[object]]:
        """Return an SQL condition on the table `parts`, and its parameters."""
        clauses = ["1"]
        values: list[object] = []
        if self.since is not None:
            clauses.append("parts.time >= ?")
            values.append(self.since)
        if self.branch is not None:
            clauses.append("parts.branch = ?")
            values.append(storable(self.branch))
        if self.file is not None:
            path = storable(self.file).removeprefix("./").rstrip("/")
            clauses.append(f"({' OR '.join(['instr(char(10) || edited || read, ?)'] * 3)})")
            values += [f"\n{path}\n", f"/{path}\n", f"\n{path}/"]
        if self.author is not None:
            clauses.append(
                f"parts.block >> {BLOCK_BITS} IN (SELECT number FROM documents WHERE author GLOB ?)"
            )
            values.append(_holding(storable(self.author)))
        return " AND ".join(clauses), values


def _holding(text: str) -> str:
    """Return a GLOB pattern that finds the text in any letter case. SQLite's LIKE knows only ASCII's."""
    spellings = (
        {it for it in (char, char.lower(), char.upper()) if len(it) == 1} for char in text[:_LONGEST_NAME]
    )
    return "*" + "".join("^" if "^" in each else f"[{''.join(each)}]" for each in spellings) + "*"


NO_FILTERS = Filters()


class Index(Cache):
    VERSION, SCHEMA = VERSION, SCHEMA

    def put(self, documents: Iterable[Document], analyses: "Analyses | None" = None) -> None:
        """Add or replace documents, in one transaction. One with no parts is removed.

        An import brings the `analyses` of their blocks, and chooses the new blocks' subjects at its end.
        """
        with self._changing(is_import=analyses is not None) as changes:
            for document in documents:
                self._put(document, changes, analyses or {})

    def remove(self, kind: str, keys: Iterable[str], worktree: str = "") -> None:
        select = "SELECT number FROM documents WHERE worktree = ? AND kind = ? AND key = ?"
        with self._changing() as changes:
            for key in keys:
                for (number,) in self.db.execute(select, _bind(worktree, kind, key)).fetchall():
                    self._drop(number, changes)

    def stamps(self, kind: str, worktree: str = "") -> dict[str, str]:
        select = "SELECT key, stamp FROM documents WHERE worktree = ? AND kind = ?"
        return dict(self.db.execute(select, _bind(worktree, kind)))

    def stamp_of(self, entry: Entry) -> str | None:
        select = "SELECT stamp FROM documents WHERE id = ? AND worktree = ?"
        return (self.db.execute(select, _bind(entry.id, entry.worktree)).fetchone() or (None,))[0]

    def scrub(self) -> None:
        """Leave no byte of dropped text in the files."""
        # FTS5 records a deletion by writing the terms again, and a merge need not drop those records.
        self.db.execute("INSERT INTO search (search) VALUES ('rebuild')")
        if self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise busy(self.path)

    def block_checksums(self) -> list[int]:
        """Return the checksum of every block, those of the newest documents first."""
        select = f"""SELECT checksum FROM blocks JOIN documents ON number = blocks.id >> {BLOCK_BITS}
                     ORDER BY time DESC, blocks.id DESC"""
        return [row[0] for row in self.db.execute(select)]

    def count(self, kind: str) -> int:
        return int(self.db.execute("SELECT count(*) FROM documents WHERE kind = ?", (kind,)).fetchone()[0])

    def session_times(self) -> list[float]:
        return [row[0] for row in self.db.execute("SELECT time FROM documents WHERE kind != 'note'")]

    def latest(
        self, worktree: str, limit: int, filters: Filters = NO_FILTERS, kind: str | None = None
    ) -> list[Entry]:
        """Return the entries that a worktree sees, newest first."""
        condition, values = filters.condition()
        rows = self.db.execute(
            f"""SELECT {ENTRY_COLUMNS} FROM documents INDEXED BY documents_by_time
                WHERE worktree IN ('', ?) AND kind = coalesce(?, kind) AND EXISTS (
                    SELECT 1 FROM parts WHERE {condition}
                    AND block >= number << {BLOCK_BITS} AND block < (number + 1) << {BLOCK_BITS})
                ORDER BY time DESC, number DESC LIMIT ?""",
            _bind(worktree, kind, *values, min(max(limit, 0), 1 << 31)),
        )
        return [Entry(*row) for row in rows]

    def resolve(self, prefix: str, worktree: str) -> list[Entry]:
        """Return the visible entries whose id or key equals `prefix`, or else those that start with it."""
        rows = self.db.execute(
            f"""SELECT (:p IN (id, key)) + (lower(:p) IN (lower(id), lower(key))), {ENTRY_COLUMNS}
                FROM documents WHERE worktree IN ('', :worktree)
                AND (instr(lower(id), lower(:p)) = 1 OR instr(lower(key), lower(:p)) = 1)
                ORDER BY 1 DESC, time DESC""",
            {"p": storable(prefix), "worktree": storable(worktree)},
        ).fetchall()
        return [Entry(*row[1:]) for row in rows if row[0] == rows[0][0]]

    def session(self, key: str) -> Entry:
        """Return the entry of a session that the index is known to hold."""
        select = f"SELECT {ENTRY_COLUMNS} FROM documents WHERE key = ? AND kind != 'note'"
        return Entry(*self.db.execute(select, (key,)).fetchone())

    def turns_of(self, key: str) -> list[Part]:
        """Return a session's turns with their texts and edited files."""
        select = f"""SELECT anchor, parts.time, request, body, edited, superseded FROM documents JOIN parts
                     ON block >= number << {BLOCK_BITS} AND block < (number + 1) << {BLOCK_BITS}
                     JOIN texts USING (block, place) WHERE key = ? ORDER BY block, place"""
        return [
            Part(anchor, when, request, body, edited=tuple(edited.splitlines()), superseded=superseded)
            for anchor, when, request, body, edited, superseded in self.db.execute(select, (key,))
            if anchor.isdecimal()
        ]

    def session_at(self, source: str) -> Entry | None:
        if "/" not in source:
            return None  # without a bank, all sessions have one word as their source
        select = f"SELECT {ENTRY_COLUMNS} FROM documents WHERE worktree = '' AND source = ?"
        row = self.db.execute(select, _bind(source)).fetchone()
        return Entry(*row) if row else None

    @contextmanager
    def _changing(self, is_import: bool = False) -> Iterator[Changes]:
        """Open a transaction, at whose end the vocabulary and the subjects catch up with the blocks."""
        from gitmem.stores.index.subjects import put_off_subjects, update_subjects  # a start hook only reads

        with self.writing():
            yield (changes := Changes())
            changes.count_into(self.db)
            if is_import:
                put_off_subjects(self.db, changes.blocks)
            else:
                update_subjects(self.db, changes.blocks)

    def _put(self, document: Document, changes: Changes, analyses: "Analyses") -> None:
        from gitmem.stores.index.actions.tables import put_actions
        from gitmem.stores.index.analysis import Analysis, block_checksum
        from gitmem.stores.index.passages import blocks

        entry = document.entry
        select = "SELECT number FROM documents WHERE id = ? AND worktree = ?"
        (number,) = self.db.execute(select, _bind(entry.id, entry.worktree)).fetchone() or (None,)
        if not document.parts:
            if number is not None:
                self._drop(number, changes)
            return
        replace = f"REPLACE INTO documents VALUES (?{', ?' * (len(entry) + 1)})"
        number = self.db.execute(replace, _bind(number, *entry, document.stamp)).lastrowid
        put_actions(self.db, number or 0, document)
        stored = self._checksums(number or 0)
        for block, parts in enumerate(blocks(document.parts), (number or 0) << BLOCK_BITS):
            checksum = block_checksum(parts)
            old = stored.pop(block, None)
            if old != checksum:
                if old is not None:
                    self._drop_block(block, changes)
                self._add_block(block, parts, checksum, analyses.get(checksum) or Analysis.of(parts), changes)
        for block in stored:
            self._drop_block(block, changes)

    def _checksums(self, number: int) -> dict[int, int]:
        select = "SELECT id, checksum FROM blocks WHERE id >= ? AND id < ?"
        return dict(self.db.execute(select, (number << BLOCK_BITS, (number + 1) << BLOCK_BITS)))

    def _add_block(
        self, block: int, parts: list[Part], checksum: int, analysis: "Analysis", changes: Changes
    ) -> None:
        from gitmem.stores.index.passages import PASSAGE_BREAK

        terms = analysis.terms
        changes.add(block, terms)
        self.db.execute("INSERT INTO search (rowid, terms) VALUES (?, ?)", _bind(block, terms))
        self.db.execute("INSERT INTO blocks VALUES (?, ?, ?)", (block, checksum, terms.count(PASSAGE_BREAK)))
        for place, part in enumerate(parts):
            paths = (_lines(part.edited), _lines(part.read))
            facts = (part.anchor, part.when, part.branch, part.superseded, *paths)
            self.db.execute("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", _bind(block, place, *facts))
            texts = (part.request, part.body, _lines(part.commands))
            self.db.execute("INSERT INTO texts VALUES (?, ?, ?, ?, ?)", _bind(block, place, *texts))
            for term, *stance in analysis.stances[place]:
                row = _bind(term, part.when, block, place, *stance)
                self.db.execute("INSERT INTO stances VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def _drop(self, number: int, changes: Changes) -> None:
        from gitmem.stores.index.actions.tables import drop_actions

        drop_actions(self.db, number)
        for block in self._checksums(number):
            self._drop_block(block, changes)
        self.db.execute("DELETE FROM documents WHERE number = ?", (number,))

    def _drop_block(self, block: int, changes: Changes) -> None:
        for (terms,) in self.db.execute("SELECT terms FROM search WHERE rowid = ?", (block,)):
            changes.drop(block, terms)
        self.db.execute("DELETE FROM stances WHERE block = ?", (block,))
        for table, column in (("search", "rowid"), ("blocks", "id"), ("parts", "block"), ("texts", "block")):
            self.db.execute(f"DELETE FROM {table} WHERE {column} = ?", (block,))


def _bind(*values: object) -> list[object]:
    return [storable(value) if isinstance(value, str) else value for value in values]


def _lines(items: Iterable[str]) -> str:
    return "".join(item + "\n" for item in items)
