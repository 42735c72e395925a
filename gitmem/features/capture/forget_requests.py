"""Recognising a turn that erases a memory, as opposed to one that only mentions the command."""

import re

from gitmem.adapters.clients.events import ToolCall

_HERE_DOCUMENT = r"""(?s)(?<!<)<<-? ?\\?['"]?([A-Za-z_]\w*)['"]?([^\n]*\n?).*?(?:(?<![^\n])[ \t]*\1\b|\Z)"""
_QUOTED_OR_COMMENT = r"""(?s)((?:sh -[a-z]*c|\beval) )?('[^']*'|"(?:\\.|[^"\\])*"?)|\\.|(?<!\S)#[^\n]*"""
_OPTIONS = r"(?: +-[\w-]+(?:[ =][^\s-]\S{0,300})?){0,5}"
_FORGET = rf"(?<![\w-])git(?:-|{_OPTIONS} +)mem(?: +--[\w-]+){{0,5}} +forget(?!\S)"
_ONLY_NAMES_IT = r"^\s*(?:echo|printf|man|which|type|[ef]?grep|rg|git grep)\b| (?:-h|--help)(?!\S)"


def _as_code(quoted: re.Match[str]) -> str:
    """Keep a script that is handed to a shell. Any other quotation is an argument, and runs nothing."""
    return f";{_without_arguments(quoted[2][1:-1])};" if quoted[1] else "_"


def _without_arguments(script: str) -> str:
    return re.sub(_QUOTED_OR_COMMENT, _as_code, script)


def runs_forget(script: str) -> bool:
    if "forget" not in script:
        return False
    code = _without_arguments(re.sub(_HERE_DOCUMENT, r"\2", script).replace("\\\n", " "))
    commands = re.split(r"[;&|()`\n]", code)
    return any(re.search(_FORGET, each) and not re.search(_ONLY_NAMES_IT, each) for each in commands)


def is_forget_command(request: str) -> bool:
    """Return whether the user typed /forget, or ran `git mem forget` with the client's `!`."""
    is_skill = re.match(r"[/$](?:gitmem:)?forget(?!\S)", request)
    return bool(is_skill) or (request.startswith("!") and runs_forget(request[1:]))


def erases_memory(call: ToolCall) -> bool:
    is_own_tool = re.search(r"(?:^|gitmem.*)memory_delete$", call.tool)
    return bool(is_own_tool) or runs_forget(call.command)
