"""gitmem's entries in Claude Code's configuration."""

import os
from pathlib import Path

from gitmem.adapters.clients.claude.transcript import config_folder
from gitmem.adapters.clients.installing import READING_TOOLS, Installer, OwnFile, skills
from gitmem.adapters.clients.settings_files import JsonFile

_READ_RULES = [f"mcp__gitmem__{tool}" for tool in READING_TOOLS]


class ClaudeInstaller(Installer):
    user_folder = staticmethod(config_folder)

    def settings_files(self) -> tuple[JsonFile, Path]:
        # In a project it is the untracked file, because the commands name paths of this machine.
        hooks = JsonFile(self.folder / ("settings.local.json" if self.project else "settings.json"))
        return hooks, Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"

    def set_tools(self, shim: Path | None) -> bool:
        def permitted(rules: list[str] | None) -> list[str] | None:
            if shim:
                return [*(rules or []), *(rule for rule in _READ_RULES if rule not in (rules or []))]
            return rules and [rule for rule in rules if rule not in _READ_RULES]

        server = shim and {"type": "stdio", "command": str(shim), "args": ["mcp"]}
        scope = ["projects", str(self.project)] if self.project else []
        registered = JsonFile(self.tools_file).set_at([*scope, "mcpServers", "gitmem"], lambda _: server)
        return self.hooks_file.set_at(["permissions", "allow"], permitted) or registered

    def own_files(self) -> list[OwnFile]:
        return [
            OwnFile(self.folder / "skills" / skill.name / "SKILL.md", skill.text, f"/{skill.name} skill")
            for skill in skills()
        ]

    def hooks_switched_off(self) -> str:
        return "disableAllHooks" if self.hooks_file.read().get("disableAllHooks") else ""
