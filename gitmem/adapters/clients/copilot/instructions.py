"""The instruction files of Copilot CLI."""

from gitmem.adapters.clients.instruction_files import NamedInstructions


class CopilotInstructions(NamedInstructions):
    CLIENT = "copilot"
    USERS_NAMES = ("copilot-instructions.md",)
    NAMES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
    IMPORT_HOPS = 1
