"""gitmem's entries in Claude Code's configuration."""

import os
from pathlib import Path
from typing import Any

from gitmem.adapters.clients.claude.folders import config_folder, project_path
from gitmem.adapters.clients.hook_lists import HookListInstaller
from gitmem.adapters.clients.installing import READING_RULES, OwnFile, skills
from gitmem.adapters.clients.settings_files import JsonFile

_SERVER = ["mcpServers", "gitmem"]


class ClaudeInstaller(HookListInstaller):
    MATCHERS = HookListInstaller.MATCHERS | {
        "PostToolUse": "Read|Edit|MultiEdit|Write|Bash",
        "PostToolUseFailure": "Bash",
    }

    def user_folder(self) -> Path:
        return config_folder()

    def settings_files(self) -> tuple[JsonFile, Path]:
        # In a project it is the untracked file, because the commands name paths of this machine.
        hooks = JsonFile(self.folder / ("settings.local.json" if self.project else "settings.json"))
        return hooks, Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"

    def _server_keys(self) -> list[str]:
        return ["projects", str(project_path(self.project)), *_SERVER] if self.project else _SERVER

    def lacks_tools(self) -> bool:
        found: Any = self.read_tools_file()
        for key in self._server_keys():
            found = found.get(key) if isinstance(found, dict) else None
        return not found

    def set_tools(self, shim: Path | None) -> bool:
        server = shim and {"type": "stdio", "command": str(shim), "args": ["mcp"]}
        state = JsonFile(self.tools_file)
        registered = state.set_at(self._server_keys(), lambda _: server)
        if self.project and project_path(self.project) != self.project:
            # The first release put the server under the linked worktree's path, where it is never read.
            registered |= state.set_at(["projects", str(self.project), *_SERVER], lambda _: None)
        return self.set_rules(["permissions", "allow"], READING_RULES, present=bool(shim)) or registered

    def own_files(self) -> list[OwnFile]:
        return [
            OwnFile(self.folder / "skills" / skill.name / "SKILL.md", skill.text, f"/{skill.name} skill")
            for skill in skills()
        ]

    def hooks_switched_off(self) -> str:
        return "disableAllHooks" if self.hooks_file.read().get("disableAllHooks") else ""
