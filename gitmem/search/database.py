"""The index file: its schema, how it is opened, and what its failures mean."""

import os
import sqlite3
import time
from pathlib import Path

from gitmem.errors import BusyError, DamagedError, GitmemError

# Raise this whenever the schema changes, or the way that text becomes passages and terms.
VERSION = 1
# A block's id is its document's number shifted left by this, plus its place in the document.
BLOCK_BITS = 24

_SCHEMA = """
    CREATE TABLE flags (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE documents (
        number INTEGER PRIMARY KEY, id TEXT, kind TEXT, key TEXT, time REAL, source TEXT,
        branch TEXT, author TEXT, title TEXT, digest TEXT, worktree TEXT, stamp TEXT, UNIQUE (id, worktree));
    CREATE INDEX documents_by_key ON documents (key);
    CREATE INDEX documents_by_time ON documents (time);
    CREATE INDEX documents_by_worktree ON documents (worktree, kind, key, stamp);
    CREATE TABLE blocks (id INTEGER PRIMARY KEY, checksum INTEGER, passages INTEGER);
    CREATE TABLE parts (
        block INTEGER, place INTEGER, anchor TEXT, time REAL, branch TEXT, superseded INTEGER,
        edited TEXT, read TEXT, PRIMARY KEY (block, place)) WITHOUT ROWID;
    CREATE TABLE texts (
        block INTEGER, place INTEGER, request TEXT, body TEXT, commands TEXT, PRIMARY KEY (block, place));
    CREATE VIRTUAL TABLE search USING fts5(terms, tokenize="ascii tokenchars '~#+=/.-'");
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab(search, row)
"""
_STATE = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"


def connect(path: Path, wait: float) -> sqlite3.Connection:
    """Open the index. One that is in order is only read, so that no writer can hold us up."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    db = sqlite3.connect(path, timeout=wait, isolation_level=None)
    try:
        db.execute("PRAGMA secure_delete = ON")
        db.execute("PRAGMA synchronous = NORMAL")
        version, tables = db.execute(_STATE).fetchone()
        if version == VERSION:
            return db
        if not tables:
            _create(db, wait)
            return db
    except BaseException:
        db.close()
        raise
    db.close()
    discard(path)
    return connect(path, wait)


def _create(db: sqlite3.Connection, wait: float) -> None:
    deadline = time.monotonic() + wait
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError:
            # SQLite ignores the busy timeout when two processes make this switch at once.
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.01)
    with db:
        db.execute("BEGIN IMMEDIATE")
        if not db.execute(_STATE).fetchone()[1]:
            for statement in _SCHEMA.split(";"):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {VERSION}")


def discard(path: Path) -> None:
    """Delete the index and its side files."""
    for suffix in ("-wal", "-shm", "-journal", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def busy(path: Path) -> BusyError:
    return BusyError(f"another process is using the search index {path}; try again in a moment")


def explain(error: BaseException | None, path: Path) -> GitmemError | None:
    """The expected failure that an SQLite error stands for, if any."""
    if not isinstance(error, sqlite3.DatabaseError):
        return None
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL):
        return busy(path)
    signs = ("no such table", "no such column", "vtable constructor", "file format", "Could not decode")
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or any(sign in str(error) for sign in signs):
        return DamagedError(f"the search index {path} is damaged ({error}); run `git mem reindex`")
    return None


def storable(text: str) -> str:
    """SQLite refuses a lone surrogate."""
    return text if text.isascii() else text.encode(errors="replace").decode()
