"""The instruction files of pi."""

from gitmem.adapters.clients.instruction_files import NamedInstructions


class PiInstructions(NamedInstructions):
    CLIENT = "pi"
    USERS_NAMES = NAMES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
    FIRST_HIDES_OTHERS = True
