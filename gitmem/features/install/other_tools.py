"""Other memory tools that would do gitmem's work a second time. Their files are only read."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.clients.claude.folders import config_folder
from gitmem.adapters.clients.settings_files import JsonFile, commands_in
from gitmem.base import files
from gitmem.base.errors import GitmemError
from gitmem.base.paths import abbreviate_home
from gitmem.base.workspace import Workspace

_MEMORY_BANK_HOOKS = ("mb-session-turn", "mb-session-end", "session-end-autosave")


def _claude_settings(workspace: Workspace) -> dict[Path, dict[str, object]]:
    folder = workspace.root / ".claude"
    paths = (config_folder() / "settings.json", folder / "settings.json", folder / "settings.local.json")
    found = {}
    for path in paths:
        with suppress(GitmemError):  # Claude Code ignores a broken file too
            found[path] = JsonFile(path).read()
    return found


def memory_bank_hooks(workspace: Workspace) -> Iterator[str]:
    for path, settings in _claude_settings(workspace).items():
        commands = "\n".join(command for _, command in commands_in(settings))
        if names := [name for name in _MEMORY_BANK_HOOKS if name in commands]:
            yield (
                f"Memory Bank's own hooks in {abbreviate_home(path)} would record each turn twice; "
                f"remove {', '.join(names)} there"
            )


def memsearch_summariser(workspace: Workspace) -> Iterator[str]:
    config = Path.home() / ".memsearch/config.toml"
    plugins = [settings.get("enabledPlugins") for settings in _claude_settings(workspace).values()]
    enabled = [name for found in plugins if isinstance(found, dict) for name, on in found.items() if on]
    if not (config.parent.is_dir() or any(name.startswith("memsearch@") for name in enabled)):
        return
    try:
        value = tomllib.loads(files.read_or_empty(config))
    except tomllib.TOMLDecodeError as error:
        yield f"cannot tell whether memsearch summarises each turn too: {abbreviate_home(config)}: {error}"
        return
    for key in ("plugins", "claude-code", "summarize", "enabled"):
        value = value.get(key, {}) if isinstance(value, dict) else {}
    if str(value).lower() != "false":
        yield (
            f"memsearch summarises each turn too, at a model call each. To keep only its search, put this in "
            f"{abbreviate_home(config)}:\n[plugins.claude-code.summarize]\nenabled = false"
        )
