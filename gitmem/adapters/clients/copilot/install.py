"""gitmem's entries in Copilot CLI's configuration."""

from pathlib import Path

from gitmem.adapters.clients.copilot.hooks import CopilotHookCall
from gitmem.adapters.clients.hook_lists import FlatHookListInstaller
from gitmem.adapters.clients.settings_files import JsonFile, Settings


class CopilotInstaller(FlatHookListInstaller):
    TIMEOUT_KEY = "timeoutSec"
    MATCHERS = {
        "preToolUse": "gitmem-memory_(add|delete)",
        "postToolUse": "view|edit|create|apply_patch|bash",
    }
    PROGRAMS = ()  # a tool for Amazon's cloud has the same name

    def settings_files(self) -> tuple[JsonFile, Path]:
        tools = self.folder / ("mcp.json" if self.project else "mcp-config.json")
        return JsonFile(self.folder / CopilotHookCall.HOOKS_FILE), tools

    def server(self, shim: Path) -> Settings:
        return {"type": "local", **super().server(shim), "tools": ["*"]}

    def hooks_switched_off(self) -> str:
        settings = JsonFile(self.user_folder() / "settings.json", takes_comments=True).read()
        return "disableAllHooks" if settings.get("disableAllHooks") else ""

    def trust_step(self) -> str:
        return (
            "In Copilot CLI, trust this folder when it asks; it runs no hook before" if self.project else ""
        )
