"""Where Gemini CLI keeps its files."""

import os
from pathlib import Path

from gitmem.base import files


def config_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def project_of(chats: Path) -> str:
    """The folder in which the chats of a `chats` folder began. No record names it."""
    return files.read_or_empty(chats.parent / ".project_root").strip()
