"""Cursor's side of a hook call. It follows Cursor's documentation, and is untested with the real client."""

from gitmem.adapters.clients.claude_shaped import ClaudeShapedHookCall, json_object, text_at, without_blocks
from gitmem.adapters.clients.cursor.folders import transcript_of
from gitmem.adapters.clients.interface import Moment
from gitmem.adapters.clients.typed_prompts import turn_id
from gitmem.base.fast_start import TYPE_CHECKING

if TYPE_CHECKING:
    from gitmem.adapters.clients.tool_uses import ToolUse

_FAILURES = {"permission_denied": "denied", "timeout": "interrupted"}
_LONGEST_COMMAND = 86_400_000  # milliseconds
# The client sends these as queries of the user's, when a command or a subagent ends in the background.
_FOLLOW_UPS = ("Briefly inform the user about the task result", "Perform any necessary follow-up actions in")
# The button that builds a plan sends the plan's title, and then instructions that start so.
_BUILD_PLAN = "Implement the plan as specified, it is attached for your reference."


def typed(sent: str) -> str:
    """Return the user's words in a message. Around them are attached files, rules and the like."""
    _, has_query, query = sent.partition("<user_query>")
    text = (
        query.rsplit("</user_query>", 1)[0].strip()
        if has_query
        else without_blocks("timestamp", sent).strip()
    )
    is_only_context = text.startswith("<") and text.endswith(">") and "<private>" not in text.lower()
    if text.startswith(_FOLLOW_UPS) or (is_only_context and not has_query):
        return ""
    title, builds_plan, _ = text.partition(_BUILD_PLAN)
    return f"{title}[implement the plan]" if builds_plan else text


class CursorHookCall(ClaudeShapedHookCall):
    MOMENTS = {
        "sessionStart": Moment.START,
        "beforeSubmitPrompt": Moment.PROMPT,
        "stop": Moment.STOP,
        "sessionEnd": Moment.END,
        "preToolUse": Moment.BEFORE_TOOL,
        "postToolUse": Moment.AFTER_TOOL,
        "postToolUseFailure": Moment.AFTER_TOOL,
    }
    COMPACTION_MARK = "\0"  # its transcripts show none
    FOLDER_VARIABLE = "CURSOR_PROJECT_DIR"
    SESSION_VARIABLE = "CURSOR_CONVERSATION_ID"
    HOOKS_FILE = "hooks.json"
    SHOWS_NOTICES = False

    def read(self, payload: dict[str, object]) -> None:
        super().read(payload)
        roots = payload.get("workspace_roots")
        project = str(roots[0]).replace("\0", "") if isinstance(roots, list) and roots else ""
        self.session, self.folder = (
            text_at(payload, "conversation_id") or self.session,
            self.folder or project,
        )
        self.transcript = self.transcript or transcript_of(self.user_folder(), project, self.session)
        self.planning = payload.get("composer_mode") == "plan"
        if self.moment == Moment.PROMPT:
            self.prompt = typed(f"<user_query>{self.prompt}</user_query>")
            self.prompt_id = turn_id(self.session, "", self.prompt)
        if self.tool.startswith("MCP:memory_"):  # the client may not name the server
            self.tool = self.tool.replace(":", ":gitmem:")
        self._result = json_object(text_at(payload, "tool_output"))
        self.has_outcome = self.moment == Moment.AFTER_TOOL and self.tool == "Shell"

    def is_turn_written(self) -> bool:
        last = self.last_record_with('"role":')
        has_reply = json_object(last).get("role") == "assistant" and '"tool_use"' not in last
        return has_reply or self.payload.get("status") != "completed"

    def _outcome(self) -> str:
        if "error_message" in self.payload or "failure_type" in self.payload:
            return _FAILURES.get(text_at(self.payload, "failure_type"), "failed")
        code = self._result.get("exitCode")
        return f"exit {code}" if isinstance(code, int) and code else "ok"

    def keep_outcome(self) -> None:
        from gitmem.adapters.clients.cursor import outcomes

        took = self.payload.get("duration")
        seconds = took / 1000 if isinstance(took, int | float) and 0 < took < _LONGEST_COMMAND else 0
        outcomes.keep(self.session, text_at(self.tool_input, "command"), seconds, self._outcome())

    def tool_uses(self) -> "list[ToolUse]":
        from gitmem.adapters.clients.common_tools import tool_uses

        output = "".join(text_at(self._result, name) for name in ("output", "stdout", "stderr"))
        output = output or text_at(self.payload, "error_message")
        return tool_uses(self.tool, self.tool_input, output, self._outcome() != "ok")

    def spell(self, context: str = "", notice: str = "", denial: str = "") -> dict[str, object]:
        if denial:
            return {"permission": "deny", "agent_message": denial, "user_message": denial}
        if self.moment == Moment.BEFORE_TOOL:
            return {"permission": "allow"}  # some versions block the tool if its hook says nothing
        if context and self.moment == Moment.PROMPT:
            return {"continue": True, "additional_context": context}
        return {"additional_context": context} if context else {}
