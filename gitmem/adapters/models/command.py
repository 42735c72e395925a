"""The `command` back end: any program that reads a prompt on stdin and prints the answer."""

import os
import shlex

from gitmem.adapters.models import child
from gitmem.adapters.models.answer import NO_CAPTURE, ModelAnswer
from gitmem.base.errors import ModelError
from gitmem.base.settings import SUMMARIZE_BIN

_WHO = f"the {SUMMARIZE_BIN.variable} command"


def ask(command: str, model: str, instructions: str, text: str, seconds: int) -> ModelAnswer:
    env = {**os.environ, **NO_CAPTURE, "MB_MODEL": model}
    try:
        done = child.run(_WHO, _arguments(command), f"{instructions}\n\n{text}", env, seconds)
    except OSError as error:
        raise ModelError(f"{_WHO} cannot start ({error.strerror}); set it to an executable") from None
    if done.status:
        raise ModelError(f"{_WHO} exited with status {done.status}; run it by hand to see why")
    if not done.output.strip():
        raise ModelError(f"{_WHO} printed nothing; it must print the answer on stdout")
    return ModelAnswer(done.output.strip(), 0, 0)


def _arguments(command: str) -> list[str]:
    try:
        words = [command] if os.path.isfile(os.path.expanduser(command)) else shlex.split(command)
    except ValueError as error:
        raise ModelError(f"{_WHO} cannot be split into words ({error}); check its quotes") from None
    if not words:
        raise ModelError(f"the command back end has no program; set {SUMMARIZE_BIN.variable}")
    return [os.path.expanduser(words[0]), *words[1:]]
