"""The clients, and the way to each one's classes, which are loaded only when they are needed."""

import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from gitmem.adapters.clients.interface import TranscriptReader, hook_call_of
from gitmem.base.records import Chat

CLIENTS = {
    "claude": "Claude Code",
    "codex": "Codex CLI",
    "gemini": "Gemini CLI",
    "copilot": "Copilot CLI",
    "opencode": "OpenCode",
    "qwen": "Qwen Code",
    "pi": "pi",
    "cursor": "Cursor",
}
DEFAULT = "claude"


def class_of(client: str, module: str, role: str) -> Any:
    return getattr(import_module(f"gitmem.adapters.clients.{client}.{module}"), client.title() + role)


def reader_of(client: str) -> type[TranscriptReader]:
    return cast(type[TranscriptReader], class_of(client, "transcript", "Reader"))


def client_of(transcript: Path) -> str:
    """Return the client that wrote a file. Those that give their files such a name are asked first."""
    name = transcript.name.lower()
    likeliest_first = sorted(CLIENTS, key=lambda client: not name.endswith(reader_of(client).SUFFIXES))
    return next((each for each in likeliest_first if reader_of(each)(transcript).is_own_format()), DEFAULT)


def open_transcript(transcript: Path, cursor: Sequence[Any] = (), session: str = "") -> TranscriptReader:
    return reader_of(client_of(transcript))(transcript, cursor, session)


def reader_for(chat: Chat, cursor: Sequence[Any] = ()) -> TranscriptReader:
    """Like `open_transcript`, but the chat's own client is asked first, which spares loading the others."""
    reader = reader_of(chat.agent if chat.agent in CLIENTS else DEFAULT)(
        Path(chat.transcript), cursor, chat.id
    )
    is_own = chat.agent == DEFAULT or reader.is_own_format()
    return reader if is_own else open_transcript(reader.transcript, cursor, chat.id)


def server_bypass() -> dict[str, str]:
    """Return the variables that keep every client from its background server. The user's own values stay."""
    pairs = (pair for client in CLIENTS for pair in hook_call_of(client).SERVER_BYPASS.items())
    return {name: os.environ.get(name) or value for name, value in pairs}


def calling_session() -> str:
    """Return the id of the chat whose agent started this process, if its client tells."""
    return next(filter(None, (os.environ.get(hook_call_of(each).SESSION_VARIABLE) for each in CLIENTS)), "")


def calling_folder() -> Path:
    named = (os.environ.get(hook_call_of(client).FOLDER_VARIABLE, "") for client in CLIENTS)
    return Path(next(filter(os.path.isdir, named), "."))
