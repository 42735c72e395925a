"""Where Codex keeps its transcripts, or rollouts: sessions/YYYY/MM/DD/rollout-TIME-THREAD.jsonl."""

import json
import re
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.clients.codex.folders import config_folder

_FOLDERS = ("sessions", "archived_sessions")


def all_folders() -> list[Path]:
    return [folder for name in _FOLDERS if (folder := config_folder() / name).is_dir()]


def _home_of(rollout: Path) -> Path | None:
    return next((folder.parent for folder in rollout.parents[:4] if folder.name in _FOLDERS), None)


def name_of(thread: str, near: Path) -> str:
    """Return a thread's latest name. Codex appends each one to a file that all threads share."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if home := _home_of(near):
            lines = (home / "session_index.jsonl").read_bytes().splitlines()
            named = [line for line in lines if f'"{thread}"'.encode() in line]
            return str(json.loads(named[-1])["thread_name"] or "") if named else ""
    return ""


def rollouts_of(thread: str, near: Path) -> list[Path]:
    """Return a thread's files, oldest first, from the tree of folders that holds the rollout `near`."""
    if not re.fullmatch(r"[\w-]+", thread):
        return []
    home = _home_of(near)
    folders = [home / name for name in _FOLDERS] if home else []
    pattern = f"rollout-*-{thread}*.jsonl*"
    found = {*near.parent.glob(pattern), *(path for folder in folders for path in folder.rglob(pattern))}
    whole = (path for path in found if path.name.endswith((".jsonl", ".jsonl.zst")))
    return sorted(whole, key=lambda path: path.name)


def rollout_id(rollout: Path) -> str:
    """Return the id in a file's name. It is the thread's, unless a rewind moved the thread to this file."""
    return rollout.name.partition(".")[0][-36:]
