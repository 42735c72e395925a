"""What a tool hook asks of the links. It has a plain connection, as `database.py` is slow to load."""

import json

from gitmem.base.fast_start import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable
    from sqlite3 import Connection

VERSION = 7  # of the links' schema


def file_names(db: "Connection", path: str, later: bool) -> list[str]:
    """Return the path, with either the file's later names or its earlier ones."""
    known, wanted = ("old", "new") if later else ("new", "old")
    select = f"""WITH RECURSIVE names (name) AS (
                 VALUES (?) UNION SELECT {wanted} FROM renames JOIN names ON {known} = name)
                 SELECT name FROM names"""
    return [row[0] for row in db.execute(select, (path,))]


def fates_of(db: "Connection", worktree: str, keys: "Iterable[str]") -> dict[tuple[str, int], str]:
    """Return the stored fates of these sessions' turns. They may be from before HEAD's last move."""
    select = """SELECT key, turn, fate FROM sessions JOIN fates ON session = number AND worktree = ?
                WHERE key IN (SELECT value FROM json_each(?))"""
    return {(key, turn): fate for key, turn, fate in db.execute(select, (worktree, json.dumps(list(keys))))}


def revert_of(db: "Connection", key: str, turn: int) -> tuple[str, str]:
    """Return the id and the message of the latest commit that reverted a turn's lines, if one is known."""
    select = """SELECT id, coalesce(message, '') FROM sessions JOIN edits ON session = sessions.number
                JOIN matches ON edit = edits.number JOIN commits ON commits.number = commit_
                WHERE key = ? AND turn = ? AND role = 'reverts writing' ORDER BY live DESC, position DESC"""
    found: tuple[str, str] | None = db.execute(select, (key, turn)).fetchone()
    return found or ("", "")
