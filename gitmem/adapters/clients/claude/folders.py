"""Where Claude Code keeps its own files."""

import os
import re
from pathlib import Path

from gitmem.base.files import read_or_empty

LONGEST_SLUG = 200


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def slug(path: object) -> str:
    """Return the name of a project's folder of chats. Several paths may share one."""
    # The client writes a dash for each UTF-16 unit, so an emoji gives two.
    units = "".join("--" if ord(char) > 0xFFFF else char for char in str(path))
    return re.sub(r"[^A-Za-z0-9]", "-", units)[:LONGEST_SLUG]


def project_path(worktree: Path) -> Path:
    """Return the path under which Claude Code files a project. A linked worktree has its repository's."""
    if (link := worktree / ".git").is_file():
        git_dir = worktree / read_or_empty(link).removeprefix("gitdir:").strip()
        if pointer := read_or_empty(git_dir / "commondir").strip():
            common = (git_dir / pointer).resolve()
            return common.parent if common.name == ".git" else common
    return worktree
