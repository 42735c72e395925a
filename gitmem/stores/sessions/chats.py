"""The chats that are open, so that a turn whose Stop hook never ran is still recorded."""

import json
import os
import time
from typing import NamedTuple

from gitmem.base import files, layout
from gitmem.base.records import Chat
from gitmem.base.workspace import Workspace
from gitmem.stores.sessions import launches

IDLE_SECONDS = 30 * 60


class OpenChat(NamedTuple):
    chat: Chat
    root: str
    variables: dict[str, str]
    unread: bool
    idle: bool
    ended: bool


class OpenChats:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.folder = workspace.state / layout.OPEN_CHATS

    def mark_open(self, chat: Chat, ended: bool = False, shares_transcript: bool = False) -> None:
        """A transcript that other chats write to as well cannot tell whether this one goes on."""
        workspace = self.workspace
        state = {"chat": chat, "root": str(workspace.root), "variables": workspace.settings.variables}
        progress = {"read_to": -1, "ended": ended, "last_hook": time.time() if shares_transcript else None}
        files.write_atomic(self.folder / chat.id, json.dumps(state | progress))

    def mark_read(self, key: str, size: int) -> None:
        if state := files.read_state(self.folder / key):
            files.write_atomic(self.folder / key, json.dumps(state | {"read_to": size}))

    def close(self, key: str) -> None:
        (self.folder / key).unlink(missing_ok=True)

    def get(self, key: str) -> OpenChat | None:
        state = files.read_state(path := f"{self.folder}/{key}")
        try:
            chat, active = Chat(*state["chat"]), os.path.getmtime(path)
            size = state["read_to"]
            if state.get("last_hook"):
                size, active = max(size, 0), state["last_hook"]
            elif os.path.isfile(chat.transcript):
                size, active = os.path.getsize(chat.transcript), os.path.getmtime(chat.transcript)
            unread, idle = size != state["read_to"], time.time() - active > IDLE_SECONDS
            launch = launches.load(chat.id)
            ended = state["ended"] or bool(launch and launch.was_left)
            return OpenChat(chat, state["root"], state["variables"], unread, idle, ended)
        except (KeyError, TypeError, FileNotFoundError):
            return None

    def all(self) -> list[OpenChat]:
        return [chat for key in files.names_in(self.folder) if (chat := self.get(key))]

    def busy(self) -> set[str]:
        return {opened.chat.id for opened in self.all() if not opened.idle}
