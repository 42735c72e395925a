"""The instruction files of OpenCode."""

from gitmem.adapters.clients.instruction_files import NamedInstructions


class OpencodeInstructions(NamedInstructions):
    CLIENT = "opencode"
    USERS_NAMES = NAMES = ("AGENTS.md",)
