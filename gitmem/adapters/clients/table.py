"""The clients. Each is a package here with three modules, which are loaded only when they are needed."""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, cast

from gitmem.adapters.clients.interface import Hooks, Reader

if TYPE_CHECKING:
    from gitmem.adapters.clients.installing import Installer

CLIENTS = {"claude": "Claude Code", "codex": "Codex CLI", "gemini": "Gemini CLI"}
DEFAULT = "claude"


def hooks_of(client: str) -> Hooks:
    return cast(Hooks, import_module(f"gitmem.adapters.clients.{client}.hooks"))


def reader_of(client: str) -> type[Reader]:
    return cast(type[Reader], import_module(f"gitmem.adapters.clients.{client}.transcript").READER)


def installer_of(client: str, project: Path | None = None) -> "Installer":
    """For the user, or for one worktree."""
    return cast(
        "Installer", import_module(f"gitmem.adapters.clients.{client}.install").INSTALLER(client, project)
    )


def _first_set(variables: list[str]) -> str:
    return next(filter(None, map(os.environ.get, variables)), "")


def calling_session() -> str:
    """The id of the chat whose agent started this process, if its client tells."""
    return _first_set([hooks_of(client).SESSION_VARIABLE for client in CLIENTS])


def calling_folder() -> Path:
    return Path(_first_set([hooks_of(client).FOLDER_VARIABLE for client in CLIENTS]) or ".")
