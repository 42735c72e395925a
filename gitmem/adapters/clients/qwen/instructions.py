"""The instruction files of Qwen Code."""

from gitmem.adapters.clients.instruction_files import NamedInstructions


class QwenInstructions(NamedInstructions):
    CLIENT = "qwen"
    USERS_NAMES = NAMES = ("QWEN.md", "AGENTS.md")
    IMPORT_HOPS = 1
