"""gitmem's entries in Qwen Code's configuration."""

from pathlib import Path

from gitmem.adapters.clients.hook_lists import HookListInstaller
from gitmem.adapters.clients.installing import READING_RULES, OwnFile, skills
from gitmem.adapters.clients.settings_files import JsonFile


class QwenInstaller(HookListInstaller):
    MATCHERS = HookListInstaller.MATCHERS | {
        "PostToolUse": "^(read_file|edit|write_file|run_shell_command)$",
        "PostToolUseFailure": "^run_shell_command$",
    }

    def settings_files(self) -> tuple[JsonFile, Path]:
        return JsonFile(self.folder / "settings.json", takes_comments=True), self.folder / "settings.json"

    def set_tools(self, shim: Path | None) -> bool:
        registered = super().set_tools(shim)
        return self.set_rules(["permissions", "allow"], READING_RULES, present=bool(shim)) or registered

    def own_files(self) -> list[OwnFile]:
        """The client has a /remember and a /forget of its own, so gitmem's get a prefix."""
        own = []
        for skill in skills():
            name = f"gitmem:{skill.name}" if skill.for_user_only else skill.name
            path = self.folder / f"commands/{name.replace(':', '/')}.md"
            own.append(OwnFile(path, skill.as_command_file(f"/{name}"), f"/{name} command"))
        return own

    def hooks_switched_off(self) -> str:
        return "disableAllHooks" if self.hooks_file.read().get("disableAllHooks") else ""
