"""gitmem's entries in Codex CLI's configuration."""

import re
import tomllib
from pathlib import Path
from typing import Any

from gitmem.adapters.clients.codex.folders import config_folder
from gitmem.adapters.clients.hook_lists import HookListInstaller
from gitmem.adapters.clients.installing import MARK_LINE, READING_TOOLS, OwnFile, skills
from gitmem.adapters.clients.interface import Moment
from gitmem.adapters.clients.settings_files import JsonFile, Settings, needs_repair, read_exactly, write_back
from gitmem.base.settings import TABLE

_HEADER = "[mcp_servers.gitmem]"
# Codex gives a server no variable that is not named, and MB_EPHEMERAL must reach it.
_VARIABLES = ["GITMEM_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", *(setting.variable for setting in TABLE)]
_SANDBOX = "The sandbox keeps `.git` read-only, so ask to run `git mem` outside it if a command cannot write."


def _with_server(text: str, wanted: Settings, present: Settings | None) -> str:
    import tomlkit

    newline = "\r\n" if "\r\n" in text else "\n"
    if present is None:
        text = f"{text}{newline}{_HEADER}{newline}" if text else _HEADER + newline
    document: Any = tomlkit.parse(text)
    server = document["mcp_servers"]["gitmem"]
    server.update(wanted)
    if "tools" not in server:  # from then on they are the user's to change
        approved = ", ".join(f'{tool} = {{approval_mode = "approve"}}' for tool in READING_TOOLS)
        server.update(default_tools_approval_mode="prompt", tools=tomlkit.value(f"{{{approved}}}"))
    return re.sub(r"\r?\n", newline, tomlkit.dumps(document))


def _without_server(text: str) -> str:
    """Remove the server key by key: to tomlkit, the comments above the next table belong to this one."""
    import tomlkit

    document: Any = tomlkit.parse(text)
    for key in list(server := document["mcp_servers"]["gitmem"]):
        del server[key]
    text, headers = re.subn(rf"(?m)(?:\r?\n)?^{re.escape(_HEADER)}\r?\n", "", tomlkit.dumps(document))
    if headers:
        return text
    del document["mcp_servers"]["gitmem"]
    return tomlkit.dumps(document)


class CodexInstaller(HookListInstaller):
    SECONDS = HookListInstaller.SECONDS | {Moment.END: 3}  # Codex allows no more
    MATCHERS = HookListInstaller.MATCHERS | {"PostToolUse": "Bash|apply_patch"}

    def user_folder(self) -> Path:
        return config_folder()

    def settings_files(self) -> tuple[JsonFile, Path]:
        return JsonFile(self.folder / "hooks.json"), self.folder / "config.toml"

    def read_tools_file(self) -> Settings:
        text = read_exactly(self.tools_file)
        try:
            settings = tomllib.loads(text)
            if not isinstance(settings.get("mcp_servers", {}).get("gitmem"), dict):
                tomllib.loads(f"{text}\n{_HEADER}")
        except (tomllib.TOMLDecodeError, AttributeError) as error:
            fault = f"{self.tools_file} is not TOML that can take a {_HEADER} table ({error})"
            raise needs_repair(fault) from None
        return settings

    def lacks_tools(self) -> bool:
        return "gitmem" not in self.read_tools_file().get("mcp_servers", {})

    def set_tools(self, shim: Path | None) -> bool:
        present = self.read_tools_file().get("mcp_servers", {}).get("gitmem")
        wanted = {"command": str(shim), "args": ["mcp"], "env_vars": _VARIABLES}
        is_current = present is not None and present | wanted == present
        if (shim and is_current) or (not shim and present is None):
            return False
        text = read_exactly(self.tools_file)
        new = _with_server(text, wanted, present) if shim else _without_server(text)
        write_back(self.tools_file, new, is_empty=not new.strip())
        return True

    def own_files(self) -> list[OwnFile]:
        own = []
        for skill in skills():
            folder, call = self.folder / "skills" / skill.name, f"${skill.name}"
            text = skill.as_file("$") + ("" if skill.for_user_only else f"\n{_SANDBOX}\n")
            own.append(OwnFile(folder / "SKILL.md", text, f"{call} skill"))
            if skill.for_user_only:
                policy = f"# {MARK_LINE}\npolicy:\n  allow_implicit_invocation: false\n"
                own.append(OwnFile(folder / "agents/openai.yaml", policy, f"rule that only you call {call}"))
        return own

    def hooks_switched_off(self) -> str:
        features = self.read_tools_file().get("features")
        is_off = isinstance(features, dict) and features.get("hooks") is False
        return "features.hooks = false" if is_off else ""

    def trust_step(self) -> str:
        first = "trust this folder, then " if self.project else ""
        return f"In Codex CLI, {first}run /hooks and trust gitmem's hooks; until then it skips them silently"
