"""Where the `openai` back end sends chats, and with which key. Only the user may decide either."""

import os
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.discovery import worktrees
from gitmem.base.settings import CONFIG_ONLY, OPENAI_MODEL, OPENAI_URL, Settings, api_url
from gitmem.base.workspace import Workspace

# It holds pairs of a URL and its key, so that no change of a setting can send a key elsewhere. It is not in
# the table of settings, whose variables are stored with each job.
KEY_VARIABLE = "GITMEM_OPENAI_KEY"


def key_for(url: str) -> str:
    words = os.environ.get(KEY_VARIABLE, "").split()
    for paired, key in zip(words[::2], words[1::2], strict=False):
        with suppress(ValueError):
            if api_url(paired) == url:
                return key
    return ""


def how_to_give_key(url: str) -> str:
    return f'set {KEY_VARIABLE} to "{url} KEY"'


def describe(settings: Settings) -> str:
    url = settings[OPENAI_URL]
    key = "with a key" if key_for(url) else "without a key"
    if not key_for(url) and os.environ.get(KEY_VARIABLE):
        key += f", as {KEY_VARIABLE} pairs none with this URL"
    return f"{settings[OPENAI_MODEL] or 'no model'} at {url}, {key}"


def problem(workspace: Workspace) -> str:
    """Return why no chat may be sent, or "": a setting is missing, or the repository could have set it."""
    for setting in CONFIG_ONLY:
        how_to_set = f"run `git mem config set {setting.name} VALUE`"
        if not workspace.settings[setting]:
            return f"the openai back end needs {setting.key}; {how_to_set}"
        if source := _foreign_source(workspace, setting.key):
            return (
                f"{setting.key} comes from {source}, which a tracked file could control, so nothing is sent; "
                f"remove it there, and {how_to_set}"
            )
    return ""


def _foreign_source(workspace: Workspace, key: str) -> str:
    """Return where git found the key, unless that is a file outside the clone's work trees.

    An `include` can lead git to a tracked file, and so can variables such as GIT_CONFIG_GLOBAL.
    """
    found = Git(workspace.worktree).run("config", "-z", "--show-origin", "--get", key, check=False)
    kind, _, name = os.fsdecode(found).partition("\0")[0].partition(":")
    if kind != "file":
        return "git's variables or command line"
    path = Path(workspace.root, name).resolve()
    in_work_tree = any(path.is_relative_to(each.root) for each in worktrees(workspace).values())
    return str(path) if in_work_tree and not path.is_relative_to(workspace.common_dir) else ""
