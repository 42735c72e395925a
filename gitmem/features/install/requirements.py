"""The oldest git and SQLite that gitmem works with. `init` and `doctor` check both."""

import re
import sqlite3
from contextlib import closing

from gitmem.adapters.git.process import GitProcess
from gitmem.base import cache
from gitmem.base.errors import GitmemError

OLDEST_GIT = (2, 34)
OLDEST_SQLITE = (3, 34)


def check() -> None:
    """Raise GitmemError if this machine's git or SQLite will not do."""
    said = GitProcess(None, "version").output().decode(errors="replace").strip()
    version = re.search(r"(\d+)\.(\d+)", said)
    if version and tuple(map(int, version.groups())) < OLDEST_GIT:
        raise GitmemError(f"{said} is too old for gitmem; put git {_dotted(OLDEST_GIT)} or newer on PATH")
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise GitmemError(
            f"this Python's SQLite {sqlite3.sqlite_version} is too old; "
            f"install gitmem with a Python that has SQLite {_dotted(OLDEST_SQLITE)} or newer"
        )
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute("CREATE VIRTUAL TABLE probe USING fts5(text)")
            db.execute("SELECT * FROM json_each('[]')")
        except sqlite3.OperationalError as error:
            raise cache.explain(error, "a database in memory") or error from None


def _dotted(version: tuple[int, int]) -> str:
    return ".".join(map(str, version))
