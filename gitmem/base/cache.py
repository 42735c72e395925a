"""A cache in SQLite: how it is opened, and what its failures mean. One of another version starts empty."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import ClassVar, Self

from gitmem.base.errors import BusyError, DamagedError, GitmemError
from gitmem.base.files import make_private_folder

_FLAGS = "CREATE TABLE flags (name TEXT PRIMARY KEY, value TEXT NOT NULL)"
_STATE = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
_CUT_OR_GONE = (sqlite3.SQLITE_IOERR_SHORT_READ, sqlite3.SQLITE_IOERR_DELETE_NOENT)  # no fault of the disk
_LACKING = ("no such module: fts5", "no such table: json_", "no such function: json_")
_WAYS_OUT = {
    sqlite3.SQLITE_FULL: "free some space on its disk, and in the folder for temporary files",
    sqlite3.SQLITE_IOERR: "check its disk and the free space; SQLite needs a local file system",
    sqlite3.SQLITE_NOLFS: "move the repository to a file system that takes large files",
    sqlite3.SQLITE_READONLY: "check its owner and permissions, and those of its folder",
    sqlite3.SQLITE_PERM: "check its owner and permissions, and those of its folder",
    sqlite3.SQLITE_CANTOPEN: "check its permissions and the free space",
}


def _code(error: sqlite3.Error) -> int:
    """Return SQLite's primary result code, or 0 for an error of Python's own."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _open(path: Path, wait: float) -> sqlite3.Connection:
    # Where it cannot make its side files, SQLite reads only a database that is declared not to change.
    frozen = not (os.access(path.parent, os.W_OK) or os.path.exists(f"{path}-wal"))
    name = f"{path.as_uri()}?immutable=1" if frozen else path
    return sqlite3.connect(name, timeout=wait, isolation_level=None, uri=frozen)


def _connect(path: Path, wait: float, wanted: int, schema: str) -> sqlite3.Connection:
    """Open a cache, or create it. One that is in order is only read, so no writer can hold us up."""
    if not path.exists():
        make_private_folder(path.parent)
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    db = _open(path, wait)
    try:
        db.execute("PRAGMA secure_delete = ON")
        db.execute("PRAGMA synchronous = NORMAL")
        version, tables = db.execute(_STATE).fetchone()
        if version == wanted:
            return db
        if not tables:
            _create(db, wait, wanted, schema)
            return db
    except BaseException:
        db.close()
        raise
    db.close()
    discard(path)
    return _connect(path, wait, wanted, schema)


def _connect_read_only(path: Path, wait: float, wanted: int) -> sqlite3.Connection | None:
    """Return None if there is no cache of the wanted version."""
    if not path.exists():
        return None
    db = _open(path, wait)
    db.execute("PRAGMA query_only = ON")
    if db.execute(_STATE).fetchone()[0] == wanted:
        return db
    db.close()
    return None


def _connect_untouched(path: Path, wait: float, wanted: int) -> sqlite3.Connection | None:
    """Open a cache so that no file changes, or return None. An ordinary reader writes SQLite's side files."""
    # Without a log, the file holds everything. With one, SQLite can follow its writer without taking part.
    how = "readonly_shm=1" if os.path.exists(f"{path}-wal") else "immutable=1"
    with suppress(sqlite3.DatabaseError), ExitStack() as unless_wanted:
        db = sqlite3.connect(f"{path.as_uri()}?mode=ro&{how}", timeout=wait, isolation_level=None, uri=True)
        unless_wanted.callback(db.close)
        if db.execute("PRAGMA user_version").fetchone()[0] == wanted:
            unless_wanted.pop_all()
            return db
    return None


def _create(db: sqlite3.Connection, wait: float, version: int, schema: str) -> None:
    deadline = time.monotonic() + wait
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # SQLite ignores the busy timeout when two processes make this switch at once.
            if _code(error) not in _BUSY or time.monotonic() >= deadline:
                raise
            time.sleep(0.01)
    with db:
        db.execute("BEGIN IMMEDIATE")
        if not db.execute(_STATE).fetchone()[1]:
            for statement in [_FLAGS, *schema.split(";")]:
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {version}")


def discard(path: Path) -> None:
    """Delete a cache and its side files."""
    for suffix in ("-wal", "-shm", "-journal", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def is_damaged(path: Path) -> bool:
    """Tell whether a cache is damaged, by reading every page of it."""
    if not path.exists():
        return False
    try:
        with closing(_open(path, 60)) as db:
            return bool(db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok")
    except sqlite3.DatabaseError as error:
        if isinstance(failure := explain(error, path), DamagedError):
            return True
        raise failure or error from None


def busy(path: Path | str) -> BusyError:
    return BusyError(f"another process is using {path}; try again in a moment")


def explain(error: BaseException | None, path: Path | str) -> GitmemError | None:
    """Return the expected failure that an SQLite error stands for, if any."""
    if not isinstance(error, sqlite3.DatabaseError):
        return None
    if (code := _code(error)) in _BUSY:
        return busy(path)
    if str(error).startswith(_LACKING):
        return GitmemError(f"this Python's SQLite lacks FTS5 or JSON ({error}); install gitmem with another")
    signs = ("no such table", "no such column", "vtable constructor", "file format", "Could not decode")
    is_corrupt = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    if (
        is_corrupt
        or getattr(error, "sqlite_errorcode", 0) in _CUT_OR_GONE
        or any(sign in str(error) for sign in signs)
    ):
        return DamagedError(f"{path} is damaged ({error}); run `git mem doctor --fix`")
    if code in _WAYS_OUT:
        return GitmemError(f"cannot use {path} ({error}, {error.sqlite_errorname}); {_WAYS_OUT[code]}")
    return None


class Cache:
    """Use as a context manager, which turns SQLite's failures into BusyError and DamagedError."""

    VERSION: ClassVar[int]
    SCHEMA: ClassVar[str]

    def __init__(
        self, path: Path | None, wait: float = 2.0, read_only: bool = False, untouched: bool = False
    ) -> None:
        """A cache that is `read_only`, and missing or of another version, opens empty and in memory.

        So does one with no path. `untouched` is `read_only` for a cache beside which no file may change.
        """
        self.path = path or Path(":memory:")
        try:
            if not path:
                on_disk = None
            elif untouched:
                on_disk = _connect_untouched(path, wait, self.VERSION) if path.exists() else None
            elif read_only:
                on_disk = _connect_read_only(path, wait, self.VERSION)
            else:
                on_disk = _connect(path, wait, self.VERSION, self.SCHEMA)
            self.in_memory = on_disk is None
            self.db = on_disk or sqlite3.connect(":memory:", isolation_level=None)
            if self.in_memory:
                _create(self.db, wait, self.VERSION, self.SCHEMA)
        except sqlite3.DatabaseError as error:
            if failure := explain(error, self.path):
                raise failure from error
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.db.close()
        if failure := explain(error, self.path):
            raise failure from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    def revision(self) -> int:
        """Return a number that changes whenever another process writes to the cache."""
        return int(self.db.execute("PRAGMA data_version").fetchone()[0])

    def get(self, name: str) -> str | None:
        row = self.db.execute("SELECT value FROM flags WHERE name = ?", (ascii(name),)).fetchone()
        return row[0] if row else None

    def set(self, name: str, value: str) -> None:
        self.db.execute("REPLACE INTO flags VALUES (?, ?)", (ascii(name), value))
