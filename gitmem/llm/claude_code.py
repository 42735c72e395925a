"""The `claude-code` back end: the user's logged-in CLI, with no hooks, tools or transcript."""

import json
import os
import shutil
import tempfile
from typing import Any

from gitmem.errors import ModelError
from gitmem.llm import child
from gitmem.llm.answer import NO_CAPTURE, RETRIES, Answer, is_finished, refused, unfinished
from gitmem.settings import SUMMARY_BACKEND

PROGRAM = "claude"
# --bare also stops hooks, but ignores a subscription's login.
_OPTIONS = ("-p", "--safe-mode", "--no-session-persistence", "--output-format", "json", "--tools", "")
_PARENT_CHAT = ("CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID")
_CHECK = "run `claude` to check its login and usage limit, and `claude update` if it is old"


def ask(model: str, instructions: str, text: str, seconds: int) -> Answer:
    program = shutil.which(PROGRAM)
    if not program:
        raise ModelError(
            f"`claude` is not on PATH; install Claude Code, or change {SUMMARY_BACKEND.variable}"
        )
    argv = [os.path.abspath(program), *_OPTIONS, "--model", model, "--system-prompt", instructions]
    env = {name: value for name, value in os.environ.items() if name not in _PARENT_CHAT}
    env |= {**NO_CAPTURE, "CLAUDE_CODE_MAX_RETRIES": str(RETRIES)}
    try:
        with tempfile.TemporaryDirectory(prefix="gitmem-") as folder:
            done = child.run("Claude Code", argv, text, env, seconds, folder)
    except OSError as error:
        raise ModelError(f"Claude Code cannot start ({error.strerror}); check that `claude` runs") from None
    return _answer(done)


def _answer(done: child.Finished) -> Answer:
    result = _result(done)
    if isinstance(status := result.get("api_error_status"), int):
        raise refused(status, "run `claude` and log in")
    if done.status or result.get("is_error") or result.get("subtype", "success") != "success":
        raise ModelError(f"Claude Code reported a failure (exit status {done.status}); {_CHECK}")
    if not is_finished(result.get("stop_reason") or "end_turn") or _number(result, "num_turns") > 1:
        raise unfinished(result.get("stop_reason"))
    text = result.get("result")
    if not isinstance(text, str) or not text.strip():
        raise ModelError("the model's answer was empty; try again")
    usage = result.get("usage")
    inputs = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    return Answer(text.strip(), sum(_number(usage, key) for key in inputs), _number(usage, "output_tokens"))


def _result(done: child.Finished) -> dict[str, Any]:
    try:
        result = json.loads(done.output)
    except ValueError:
        result = None
    if not isinstance(result, dict):
        raise ModelError(f"Claude Code printed no JSON result (exit status {done.status}); {_CHECK}")
    return result


def _number(record: object, key: str) -> int:
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, int) else 0
