"""gitmem's entries in Gemini CLI's configuration."""

import json
from pathlib import Path

from gitmem.adapters.clients.gemini.folders import config_folder
from gitmem.adapters.clients.hook_lists import HookListInstaller
from gitmem.adapters.clients.installing import MARK_LINE, READING_TOOLS, OwnFile, Skill, skills
from gitmem.adapters.clients.settings_files import JsonFile

_RULE = '\n[[rule]]\nmcpName = "gitmem"\ntoolName = "{}"\ndecision = "allow"\npriority = 100\n'


def _command(skill: Skill) -> str:
    description, prompt = json.dumps(skill.description), skill.as_prompt(f"/{skill.name}")
    return f"# {MARK_LINE}\ndescription = {description}\nprompt = '''\n{prompt}'''\n"


class GeminiInstaller(HookListInstaller):
    TICKS_PER_SECOND = 1000
    MATCHERS = {
        "BeforeTool": "mcp_gitmem_memory_(add|delete)",
        "AfterTool": "^(read_file|replace|write_file|run_shell_command)$",
    }

    def user_folder(self) -> Path:
        return config_folder()

    def settings_files(self) -> tuple[JsonFile, Path]:
        return JsonFile(self.folder / "settings.json", takes_comments=True), self.folder / "settings.json"

    def set_tools(self, shim: Path | None) -> bool:
        registered = super().set_tools(shim)
        if not self.project:
            return registered
        # The client ignores a project's policies, so there the approvals go into its settings.
        rules = [f"mcp_gitmem_{tool}" for tool in READING_TOOLS]
        return self.set_rules(["tools", "allowed"], rules, present=bool(shim)) or registered

    def own_files(self) -> list[OwnFile]:
        own = [
            OwnFile(self.folder / f"commands/{skill.name}.toml", _command(skill), f"/{skill.name} command")
            for skill in skills()
        ]
        if not self.project:
            path, rules = self.folder / "policies/gitmem.toml", "".join(map(_RULE.format, READING_TOOLS))
            own.append(OwnFile(path, f"# {MARK_LINE}\n{rules}", "rule that allows reading memory"))
        return own

    def hooks_switched_off(self) -> str:
        config = self.hooks_file.read().get("hooksConfig")
        is_off = isinstance(config, dict) and config.get("enabled") is False
        return "hooksConfig.enabled: false" if is_off else ""

    def trust_step(self) -> str:
        return "In Gemini CLI, trust this folder when it asks, or with /permissions; it runs no hook before"
