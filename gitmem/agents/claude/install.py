"""Adding gitmem's hooks and skills to Claude Code's configuration, and taking them out again."""

import json
import re
import shlex
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gitmem import files
from gitmem.agents.claude.home import state_file
from gitmem.errors import GitmemError
from gitmem.paths import bundled

SKILL_MARK = "Installed by `git mem init`"
_OUR_COMMAND = r"git-mem'? hook claude \w+"
_READ_RULES = [f"mcp__gitmem__memory_{name}" for name in ("search", "get", "why")]

Settings = dict[str, Any]


def read_settings(path: Path) -> Settings:
    try:
        settings = json.loads((path.read_bytes().strip() if path.exists() else b"") or b"{}")
        commands_in(settings)
    except json.JSONDecodeError as error:
        raise GitmemError(
            f"{path}:{error.lineno} is not valid JSON ({error.msg}); repair it and run this again"
        ) from None
    except UnicodeError:
        raise GitmemError(f"{path} is not UTF-8; save it as that and run this again") from None
    except (AttributeError, TypeError):
        raise GitmemError(
            f"{path} is not an object whose hooks are lists of hook groups; repair it and run this again"
        ) from None
    return dict(settings)


def commands_in(settings: Settings) -> list[tuple[str, str]]:
    """Every hook's event and command."""
    return [
        (event, str(hook.get("command", "")))
        for event, groups in (settings.get("hooks") or {}).items()
        for group in groups
        for hook in group.get("hooks", ())
    ]


def is_ours(command: object) -> bool:
    return re.search(_OUR_COMMAND, str(command)) is not None


def wanted_hooks(shim: Path) -> Settings:
    hooks: Settings = json.loads(files.read_text(bundled("agent-hooks") / "hooks/hooks.json"))["hooks"]
    for hook in (hook for groups in hooks.values() for group in groups for hook in group["hooks"]):
        hook["command"] = hook["command"].replace("git-mem", shlex.quote(str(shim)), 1)
    return hooks


def _without_ours(groups: list[Settings]) -> list[Settings]:
    kept = []
    for group in groups:
        theirs = [hook for hook in group.get("hooks", ()) if not is_ours(hook.get("command"))]
        if len(theirs) == len(group.get("hooks", ())):
            kept.append(group)
        elif theirs:
            kept.append(group | {"hooks": theirs})
    return kept


def set_hooks(path: Path, wanted: Settings) -> bool:
    """Make gitmem's hooks in a settings file exactly `wanted`. Returns whether the file changed."""
    settings = read_settings(path)
    if {pair for pair in commands_in(settings) if is_ours(pair[1])} == set(commands_in({"hooks": wanted})):
        return False
    hooks = settings["hooks"] = settings.get("hooks") or {}
    for event in dict.fromkeys([*hooks, *wanted]):
        if groups := _without_ours(hooks.get(event, [])) + wanted.get(event, []):
            hooks[event] = groups
        elif hooks[event]:
            del hooks[event]
    if not hooks:
        del settings["hooks"]
    _write(path, settings)
    return True


def _set_at(path: Path, keys: list[str], change: Callable[[Any], Any]) -> bool:
    """Replace the value under `keys` by `change` of it. What that leaves empty is removed."""

    def changed(node: Any, keys: list[str]) -> Any:
        if not keys:
            return change(node)
        value = changed((node or {}).get(keys[0]), keys[1:])
        if value == (node or {}).get(keys[0]):
            return node
        return {
            key: item for key, item in ((node or {}) | {keys[0]: value}).items() if key != keys[0] or item
        }

    settings = read_settings(path)
    try:
        wanted = changed(settings, keys)
    except (AttributeError, TypeError):
        raise GitmemError(f"{path} has an odd `{keys[0]}`; repair it and run this again") from None
    if wanted != settings:
        _write(path, wanted)
    return bool(wanted != settings)


def set_permissions(path: Path, allowed: bool) -> bool:
    """Only the read-only tools run without a prompt."""

    def change(rules: list[str] | None) -> list[str] | None:
        if allowed:
            return [*(rules or []), *(rule for rule in _READ_RULES if rule not in (rules or []))]
        return rules and [rule for rule in rules if rule not in _READ_RULES]

    return _set_at(path, ["permissions", "allow"], change)


def set_server(project: Path | None, shim: Path | None) -> bool:
    """For the user, or for one project, in a file that is not the project's."""
    server = shim and {"type": "stdio", "command": str(shim), "args": ["mcp"]}
    keys = [*(["projects", str(project)] if project else []), "mcpServers", "gitmem"]
    return _set_at(state_file(), keys, lambda _: server)


def _write(path: Path, settings: Settings) -> None:
    """In the file's own indentation and mode."""
    if not (settings or path.is_symlink()):
        path.unlink()
        return
    path = path.resolve()
    indent = re.search(r'\n([ \t]+)"', files.read_or_empty(path))
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else files.PRIVATE_FILE
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    files.write_atomic(path, (text + "\n").encode(errors="backslashreplace"), mode)


def skills(config: Path) -> dict[Path, str]:
    """Where each bundled skill goes, and its text."""
    sources = sorted((bundled("agent-hooks") / "skills").glob("*/SKILL.md"))
    return {
        config / "skills" / source.parent.name / source.name: files.read_text(source) for source in sources
    }


def is_foreign(skill: Path) -> bool:
    return skill.exists() and SKILL_MARK not in files.read_text(skill)
