"""A hook call from one of gitmem's own plugins, for clients that run no commands as hooks.

The plugins are in `agent-hooks/plugins/`. They name events and fields as Claude Code does, and pass on a
tool's result as their client gave it.
"""

from gitmem.adapters.clients.claude_shaped import ClaudeShapedHookCall


class PluginHookCall(ClaudeShapedHookCall):
    MOMENTS = {
        event: moment for event, moment in ClaudeShapedHookCall.MOMENTS.items() if "agent" not in event
    }

    def spell(self, context: str = "", notice: str = "", denial: str = "") -> dict[str, object]:
        answer = {"context": context, "notice": notice, "denial": denial}
        return {name: text for name, text in answer.items() if text}
