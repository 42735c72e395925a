"""pi's side of a hook call."""

import os

from gitmem.adapters.clients.claude_shaped import object_at, text_in
from gitmem.adapters.clients.interface import Moment
from gitmem.adapters.clients.plugin_calls import PluginHookCall
from gitmem.adapters.clients.typed_prompts import this_hour, turn_id
from gitmem.base.fast_start import TYPE_CHECKING

if TYPE_CHECKING:
    from gitmem.adapters.clients.tool_uses import ToolUse

_OWN_SKILLS = ("mb", "remember", "forget")


def typed(prompt: str) -> str:
    """Return the prompt without attached files or a skill's text. Ours are spelled as in other clients."""
    text = prompt.strip()
    while text.startswith('<file name="') and "</file>" in text:
        text = text.partition("</file>")[2].strip()
    if text.startswith('<skill name="') and "</skill>" in text:
        name = text.split('"')[1]
        text = f"/skill:{name} {text.partition('</skill>')[2].strip()}".strip()
    is_ours = "".join(text.split()[:1]) in (f"/skill:{name}" for name in _OWN_SKILLS)
    return text.replace("skill:", "", 1) if is_ours else text


def split_exit_code(said: str) -> tuple[str, int | None]:
    """Return a failed command's output and its exit code, which the client adds in a last line."""
    output, _, code = said.rstrip().rpartition("Command exited with code ")
    return (output, int(code)) if code.isdecimal() and len(code) < 12 else (said, None)


class PiHookCall(PluginHookCall):
    COMPACTION_MARK = '"type":"compaction"'
    SESSION_VARIABLE = "PI_SESSION_ID"
    SKILL_PREFIX = "/skill:"
    HOOKS_FILE = "extensions/gitmem.js"

    @classmethod
    def user_folder(cls) -> str:
        return os.path.expanduser(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")

    def read(self, payload: dict[str, object]) -> None:
        super().read(payload)
        if not self.transcript and self.moment in (Moment.STOP, Moment.END):
            self.moment = None  # under --no-session, the client keeps no chat
        elif self.moment == Moment.PROMPT:
            self.prompt_id = turn_id(self.session, this_hour(), typed(self.prompt))
            self.prompt = "" if payload.get("source") == "extension" else typed(self.prompt)

    def tool_uses(self) -> "list[ToolUse]":
        from gitmem.adapters.clients.common_tools import tool_uses

        response = object_at(self.payload, "tool_response")
        output, _ = split_exit_code(text_in(response.get("content")))
        return tool_uses(self.tool, self.tool_input, output, bool(response.get("isError")))

    def since_compaction(self) -> str:
        return self.with_kept_messages(super().since_compaction(), "firstKeptEntryId", "id")
