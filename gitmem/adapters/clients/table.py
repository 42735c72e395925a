"""The clients, and the way to each one's classes, which are loaded only when they are needed."""

import os
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from gitmem.adapters.clients.interface import TranscriptReader, hook_call_of

CLIENTS = {"claude": "Claude Code", "codex": "Codex CLI", "gemini": "Gemini CLI"}
DEFAULT = "claude"


def class_of(client: str, module: str, role: str) -> Any:
    return getattr(import_module(f"gitmem.adapters.clients.{client}.{module}"), client.title() + role)


def reader_of(client: str) -> type[TranscriptReader]:
    return cast(type[TranscriptReader], class_of(client, "transcript", "Reader"))


def client_of(transcript: Path) -> str:
    return next((client for client in CLIENTS if reader_of(client)(transcript).is_own_format()), DEFAULT)


def open_transcript(transcript: Path, cursor: Sequence[Any] = (), session: str = "") -> TranscriptReader:
    return reader_of(client_of(transcript))(transcript, cursor, session)


def server_bypass() -> dict[str, str]:
    """Return the variables that keep every client from its background server. The user's own values stay."""
    pairs = (pair for client in CLIENTS for pair in hook_call_of(client).SERVER_BYPASS.items())
    return {name: os.environ.get(name) or value for name, value in pairs}


def _first_set(variables: Iterable[str]) -> str:
    return next(filter(None, map(os.environ.get, variables)), "")


def calling_session() -> str:
    """Return the id of the chat whose agent started this process, if its client tells."""
    return _first_set(hook_call_of(client).SESSION_VARIABLE for client in CLIENTS)


def calling_folder() -> Path:
    return Path(_first_set(hook_call_of(client).FOLDER_VARIABLE for client in CLIENTS) or ".")
