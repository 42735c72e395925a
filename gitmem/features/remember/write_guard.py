"""The model may change curated memory only when the current prompt asks for that, and not while it plans."""

from pathlib import Path

from gitmem.base import files, layout
from gitmem.base.paths import data_home
from gitmem.base.records import Chat
from gitmem.base.settings import Settings

_WRITING_TOOLS = ("memory_add", "memory_delete")
_HINTS = ("memor", "remember", "forget", "in mind", "mem.", "запомни", "забудь")


def _permit(chat: Chat) -> Path:
    return data_home() / layout.WRITE_PERMITS / chat.id


def note_prompt(settings: Settings, chat: Chat, prompt: str) -> None:
    """Permit changes for this turn if the prompt asks for one, and withdraw the permit if it does not."""
    lowered = prompt.lower()
    if settings.may_write and any(hint in lowered for hint in _HINTS):
        from gitmem.stores.curated.rules import asks_for_a_change

        if asks_for_a_change(prompt):
            files.append(_permit(chat), ".")
            return
    close_turn(chat)


def close_turn(chat: Chat) -> None:
    if files.stamp(_permit(chat)):
        _permit(chat).unlink(missing_ok=True)


def denial(chat: Chat, tool: str, planning: bool) -> str:
    """Return why the tool may not run, or an empty string if it may."""
    if "gitmem" not in tool or not tool.endswith(_WRITING_TOOLS):
        return ""
    if planning:
        return "Memory cannot be changed in plan mode."
    if not files.stamp(_permit(chat)):
        return "The user's current request does not ask to change memory. They can use /remember or /forget."
    return ""
