"""The instruction files of Cursor."""

from gitmem.adapters.clients.instruction_files import NamedInstructions


class CursorInstructions(NamedInstructions):
    CLIENT = "cursor"
    NAMES = ("AGENTS.md",)
