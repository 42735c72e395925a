"""The model may change curated memory only when the user's current prompt asks, and not while it plans."""

from pathlib import Path

from gitmem.adapters.clients.interface import HookCall, wait_until
from gitmem.base import files, layout
from gitmem.base.paths import data_home
from gitmem.base.records import Chat
from gitmem.base.settings import Settings
from gitmem.base.text import checksum

_WRITING_TOOLS = ("memory_add", "memory_delete")
_HINTS = ("memor", "remember", "forget", "in mind", "mem.", "запомни", "забудь")


def _permit(chat: Chat) -> Path:
    return data_home() / layout.WRITE_PERMITS / chat.id


def _mark(prompt: str) -> str:
    return checksum("".join(prompt.split()))


def _user_asked(chat: Chat, call: HookCall) -> bool:
    """Return whether a prompt has asked for a change, unless the transcript shows that no user typed it."""
    if not (permit := files.read_or_empty(_permit(chat))):
        return False
    wait_until(call.is_prompt_written)
    messages = call.turn_messages()
    # A client stores some prompts, such as commands, in another form than the hook got.
    same = [is_typed for text, is_typed in messages if _mark(text) == permit]
    return not messages or any(same or [is_typed for _, is_typed in messages])


def note_prompt(settings: Settings, chat: Chat, prompt: str) -> None:
    """Permit changes for this turn if the prompt asks for one, and withdraw the permit if it does not."""
    lowered = prompt.lower()
    if settings.may_write and any(hint in lowered for hint in _HINTS):
        from gitmem.stores.curated.requests import asks_for_a_change

        if asks_for_a_change(prompt):
            files.write_atomic(_permit(chat), _mark(prompt))
            return
    close_turn(chat)


def close_turn(chat: Chat) -> None:
    if files.stamp(_permit(chat)):
        _permit(chat).unlink(missing_ok=True)


def denial(chat: Chat, call: HookCall) -> str:
    """Return why the tool may not run, or an empty string if it may."""
    if "gitmem" not in call.tool or not call.tool.endswith(_WRITING_TOOLS):
        return ""
    if call.planning:
        return "Memory cannot be changed in plan mode."
    if not _user_asked(chat, call):
        return "The user's current request does not ask to change memory. They can use /remember or /forget."
    return ""
