"""OpenCode's side of a hook call. A subagent is a chat of its own there, which only the database tells."""

import os
from contextlib import suppress

from gitmem.adapters.clients.claude_shaped import object_at, objects_in, text_at, text_in
from gitmem.adapters.clients.interface import Hosting, Moment
from gitmem.adapters.clients.plugin_calls import PluginHookCall
from gitmem.adapters.clients.typed_prompts import as_command
from gitmem.base.fast_start import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.adapters.clients.tool_uses import ToolUse

# What a chat's moment is, if that chat is a subagent's. The others are its parent's to act on.
_OF_SUBAGENT = {
    Moment.START: Moment.SUBAGENT,
    Moment.BEFORE_TOOL: Moment.BEFORE_TOOL,
    Moment.AFTER_TOOL: Moment.AFTER_TOOL,
}


def _unquoted(text: str) -> str:
    """`opencode run "two words"` passes its argument on in quotes."""
    is_quoted = " " in text and text[0] == text[-1] == '"' and '"' not in text[1:-1].replace('\\"', "")
    return text[1:-1].replace('\\"', '"') if is_quoted else text


def typed(content: object) -> str:
    """Return the user's words, out of a prompt's text or its parts. The client marks those that it added."""
    own = [part for part in objects_in(content) if not (part.get("synthetic") or part.get("ignored"))]
    text = text_in(own or (content if isinstance(content, str) else "")).strip()
    name, _, words = as_command(text).partition(" ")
    return f"{name} {_unquoted(words)}".strip() if name.startswith("/") else _unquoted(text)


class OpencodeHookCall(PluginHookCall):
    SESSION_VARIABLE = "OPENCODE_SESSION_ID"
    HOOKS_FILE = "plugins/gitmem.js"
    SHARES_TRANSCRIPT = True

    @classmethod
    def user_folder(cls) -> str:
        return os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "opencode")

    @classmethod
    def hosting(
        cls, child: int, variables: "Mapping[str, str]", folder: str, starting: bool
    ) -> Hosting | None:
        from gitmem.adapters.clients.opencode import server

        return server.hosting(child, folder)

    def read(self, payload: dict[str, object]) -> None:
        from gitmem.adapters.clients.opencode import database

        super().read(payload)
        self.prompt, self.prompt_id = typed(payload.get("prompt")), text_at(payload, "prompt_id")
        self.transcript, self._chat = self.transcript or database.path_of(self.session), None
        with suppress(OSError), database.opened(self.transcript) as db:  # recording a turn reports the fault
            if not (chat := db.chat(self.session)):
                return
            self._chat, self.SHOWS_NOTICES = chat, chat.version == 1
            self.planning = self.moment == Moment.BEFORE_TOOL and db.agent_at_work(chat) == "plan"
            if chat.parent:
                self.subagent, self.session = chat.id, db.top_of(chat).id
                self.moment = _OF_SUBAGENT.get(str(self.moment))

    def tool_uses(self) -> "list[ToolUse]":
        from gitmem.adapters.clients.common_tools import tool_uses

        response = object_at(self.payload, "tool_response")
        content = response.get("content")
        output = text_in(content[:1] if isinstance(content, list) else content)
        return tool_uses(self.tool, self.tool_input, output, bool(response.get("exit")))

    def last_compaction(self) -> str:
        from gitmem.adapters.clients.opencode import database

        with suppress(OSError), database.opened(self.transcript) as db:
            return db.last_compaction(self._chat)[0] if self._chat else ""
        return ""

    def since_compaction(self) -> str:
        return self._records(if_compacted=True)

    def text_in_context(self) -> str:
        return self._records(if_compacted=False)

    def _records(self, if_compacted: bool) -> str:
        import json

        from gitmem.adapters.clients.opencode import database

        with suppress(OSError), database.opened(self.transcript) as db:
            if self._chat and ((since := db.last_compaction(self._chat)[1]) or not if_compacted):
                messages = db.messages(self._chat, since)
                return "\n".join(json.dumps(each.data, ensure_ascii=False) for each in messages)
        return ""

    def has_copy_of(self, request_id: str) -> bool:
        return False  # a fork's copies have new ids
