"""Where Claude Code keeps its files."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from gitmem.base.files import names_in

_LONGEST_SLUG = 200


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def state_file() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"


def transcript_folders(roots: Iterable[Path]) -> list[Path]:
    """Folders that may hold chats begun in or below these roots. Names are lossy, so others may too."""
    slugs = tuple(re.sub(r"[^A-Za-z0-9]", "-", str(root))[:_LONGEST_SLUG] for root in roots)
    projects = config_folder() / "projects"
    return [
        projects / name for name in names_in(projects) if re.sub(r"[^A-Za-z0-9]", "-", name).startswith(slugs)
    ]
