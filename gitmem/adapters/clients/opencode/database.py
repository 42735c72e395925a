"""OpenCode's database, which holds all its chats. It also holds logins, so no other table can be read.

Version 1 has a table of messages and one of their parts. Version 2 has messages with their parts inside. It
copies version 1's chats under the same ids, and keeps the old tables.
"""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, NamedTuple

Record = dict[str, Any]
_VERSIONS = {"session": 1, "session_v2": 2}  # by the table that lists their chats
_MESSAGES = {1: "message", 2: "session_message"}
_READABLE = {*_VERSIONS, *_MESSAGES.values(), "part", "sqlite_master"}
_DEEPEST_SUBAGENT = 20


class StoredChat(NamedTuple):
    id: str
    parent: str | None  # a subagent's chat has one
    folder: str
    title: str
    created: int  # in milliseconds, as are all times here
    version: int


class Message(NamedTuple):
    id: str
    kind: str  # "user", "assistant", "compaction", or one that holds no part of the conversation
    created: int
    data: Record  # with "content", the list of its parts


def _data_folder() -> str:
    return os.path.join(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "opencode")


def _default_path() -> str:
    return os.path.join(_data_folder(), os.environ.get("OPENCODE_DB") or "opencode.db")


def paths() -> list[str]:
    """Return the databases, the usual one first. A build of another channel has its own."""
    folder, _, names = next(os.walk(_data_folder()), ("", [], []))
    own = (name for name in sorted(names) if name.startswith("opencode") and name.endswith(".db"))
    found = dict.fromkeys([_default_path(), *(os.path.join(folder, name) for name in own)])
    return list(filter(os.path.isfile, found))


def path_of(chat: str) -> str:
    """Return the database that holds a chat, or else the usual one."""
    found = paths()
    for path in found if len(found) > 1 else ():
        with suppress(OSError), opened(path) as db:
            if db.chat(chat):
                return path
    return found[0] if found else _default_path()


def _only_chat_tables(action: int, table: str | None, *_: object) -> int:
    return (
        sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_READ and table not in _READABLE else sqlite3.SQLITE_OK
    )


def _record(data: str) -> Record:
    try:
        return dict(json.loads(data))
    except (ValueError, TypeError, RecursionError):
        return {}


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._tables = [
            name for (name,) in connection.execute("SELECT name FROM sqlite_master") if name in _VERSIONS
        ]
        if not self._tables:
            raise sqlite3.DatabaseError("it has no table of chats that this version of gitmem knows")

    def chats(self, only: str | None = None) -> list[StoredChat]:
        """Return each chat as the version that changed it last has it."""
        columns = "time_updated, id, parent_id, directory, title, time_created"
        where, given = ("", ()) if only is None else ("WHERE id = ?", (only,))
        found = [
            (updated, _VERSIONS[table], StoredChat._make([*fields, _VERSIONS[table]]))
            for table in self._tables
            for updated, *fields in self._db.execute(f"SELECT {columns} FROM {table} {where}", given)
        ]
        return list({chat.id: chat for *_, chat in sorted(found, key=lambda row: row[:2])}.values())

    def chat(self, name: str) -> StoredChat | None:
        return next(iter(self.chats(name)), None)

    def top_of(self, chat: StoredChat) -> StoredChat:
        """Return the user's own chat: this one, or the one whose subagent it is."""
        for _ in range(_DEEPEST_SUBAGENT):
            chat = (chat.parent and self.chat(chat.parent)) or chat
        return chat

    def is_fork(self, chat: StoredChat) -> bool:
        select = f"SELECT 1 FROM {_MESSAGES[chat.version]} WHERE session_id = ? AND time_created < ?"
        return bool(self._db.execute(select, (chat.id, chat.created)).fetchone())

    def last_change(self, chat: StoredChat) -> int:
        tables = ("message", "part") if chat.version == 1 else ("session_message",)
        select = "SELECT coalesce(max(time_updated), 0) FROM {} WHERE session_id = ?"
        return int(max(self._db.execute(select.format(each), (chat.id,)).fetchone()[0] for each in tables))

    def messages(self, chat: StoredChat, since: int = 0, holding: str = "") -> Iterator[Message]:
        """Yield the messages from a time on, or only those that hold some text, in any letter case."""
        given = {"chat": chat.id, "since": since, "like": f"%{holding}%"}
        chosen = "session_id = :chat AND time_created >= :since"
        if chat.version == 2:
            select = (
                f"SELECT id, type, time_created, data FROM session_message WHERE {chosen} AND data LIKE :like"
            )
            for name, kind, created, data in self._db.execute(f"{select} ORDER BY seq", given):
                record = _record(data)
                yield Message(name, kind, created, {"content": [record | {"type": "text"}]} | record)
            return
        if holding:
            chosen += " AND id IN (SELECT message_id FROM part WHERE session_id = :chat AND data LIKE :like)"
        select = f"SELECT id, time_created, data FROM message WHERE {chosen} ORDER BY time_created, id"
        for name, created, data in self._db.execute(select, given):
            parts = self._db.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (name,))
            record = _record(data) | {"content": [_record(part) for (part,) in parts]}
            kind = "compaction" if record.get("summary") is True else str(record.get("role"))
            yield Message(name, kind, created, record)

    def last_compaction(self, chat: StoredChat) -> tuple[str, int]:
        """Return the id and the time of the chat's latest summary of itself, or ("", 0)."""
        is_one = """data LIKE '%"summary":true%'""" if chat.version == 1 else "type = 'compaction'"
        select = f"SELECT id, time_created FROM {_MESSAGES[chat.version]} WHERE session_id = ? AND {is_one}"
        name, created = self._db.execute(f"{select} ORDER BY 2 DESC", (chat.id,)).fetchone() or ("", 0)
        return name, created

    def agent_at_work(self, chat: StoredChat) -> str:
        select = f"SELECT data FROM {_MESSAGES[chat.version]} WHERE session_id = ? ORDER BY time_created DESC"
        agents = (_record(data).get("agent") for (data,) in self._db.execute(select, (chat.id,)))
        return str(next(filter(None, agents), ""))


@contextmanager
def opened(path: str) -> Iterator[Database]:
    """Open the database for reading, as it is at one moment. Any fault in it raises OSError."""
    address = os.path.abspath(path).replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    try:
        with closing(sqlite3.connect(f"file:{address}?mode=ro", uri=True, timeout=2)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("BEGIN")
            connection.set_authorizer(_only_chat_tables)
            yield Database(connection)
    except (sqlite3.Error, UnicodeEncodeError) as error:
        raise OSError(f"OpenCode's database cannot be read ({error})") from error
