"""gitmem's entries in Claude Code's configuration."""

from pathlib import Path

from gitmem.adapters.clients.claude.home import config_folder, state_file
from gitmem.adapters.clients.installing import READING_TOOLS, Installer, OwnFile, skills
from gitmem.adapters.clients.settings_files import JsonFile, Settings

_READ_RULES = [f"mcp__gitmem__{tool}" for tool in READING_TOOLS]


class ClaudeInstaller(Installer):
    def user_folder(self) -> Path:
        return config_folder()

    @property
    def hooks_file(self) -> JsonFile:
        """In a project it is the untracked file: the commands name paths of this machine."""
        return JsonFile(self.folder / ("settings.local.json" if self.project else "settings.json"))

    @property
    def tools_file(self) -> Path:
        return state_file()

    def read_tools_file(self) -> Settings:
        return JsonFile(self.tools_file).read()

    def set_tools(self, shim: Path | None) -> bool:
        def permitted(rules: list[str] | None) -> list[str] | None:
            if shim:
                return [*(rules or []), *(rule for rule in _READ_RULES if rule not in (rules or []))]
            return rules and [rule for rule in rules if rule not in _READ_RULES]

        server = shim and {"type": "stdio", "command": str(shim), "args": ["mcp"]}
        keys = [*(["projects", str(self.project)] if self.project else []), "mcpServers", "gitmem"]
        registered = JsonFile(self.tools_file).set_at(keys, lambda _: server)
        return self.hooks_file.set_at(["permissions", "allow"], permitted) or registered

    def own_files(self) -> list[OwnFile]:
        return [
            OwnFile(self.folder / "skills" / skill.name / "SKILL.md", skill.text, f"/{skill.name} skill")
            for skill in skills()
        ]

    def hooks_switched_off(self) -> str:
        return "disableAllHooks" if self.hooks_file.read().get("disableAllHooks") else ""


INSTALLER = ClaudeInstaller
