"""What every back end returns, and the failures that they word alike.

No message quotes a program or a server: either may repeat the prompt or a credential.
"""

import re
from typing import NamedTuple

from gitmem.base.errors import ModelError
from gitmem.base.settings import HAIKU_MODEL, MODEL_TIMEOUT, SONNET_MODEL, SUMMARY_MAX_CHARS

RETRIES = 2
# Keeps gitmem's hooks out of any agent that a back end starts.
NO_CAPTURE = {"MB_CAPTURE_SUBPROCESS": "1"}

# How servers word the error for a prompt that does not fit.
TOO_LONG = r"(?i)context[ _](?:size|length|window|overflow)|(?:prompt|input) is too long|too many tokens"

MODEL_SETTINGS = {"haiku": HAIKU_MODEL, "sonnet": SONNET_MODEL}  # which model plays each role
_OTHER_MODEL = " or ".join(setting.variable for setting in MODEL_SETTINGS.values())

# The opening tag is missing where the model's template puts it in the prompt.
_THOUGHTS = r"(?s)\A\s*<(think|thinking)>.*?(?:</\1>|\Z)|\A(?:(?!<think>).)*?(?:\A|\n)</think>"
# One code block, perhaps after a line such as "Here is the summary:".
_FENCED = r"(?s)(?:\w[^\n]*:\s*\n)?(`{3,})[\w ]*\r?\n((?:(?!\n\1).)*)\n\1"


class ModelAnswer(NamedTuple):
    text: str
    input_tokens: int
    output_tokens: int


def whole_text(text: object, stop_reason: object) -> str:
    """Return the model's text, or raise a ModelError if it is cut off, declined or empty."""
    if stop_reason not in ("end_turn", "stop_sequence"):
        cause = "was cut off before the end of its answer"
        if stop_reason == "refusal":
            cause = "declined to answer"
        raise ModelError(f"the model {cause}; try again, or choose another with {_OTHER_MODEL}")
    if not isinstance(text, str) or not text.strip():
        raise ModelError("the model's answer was empty; try again")
    return text.strip()


def token_count(usage: object, name: str) -> int:
    """Return one count from a reply's usage, or 0 if it has none."""
    number = usage.get(name) if isinstance(usage, dict) else None
    return number if isinstance(number, int) else 0


def unwrapped(text: str) -> str:
    """Return the answer without a reasoning model's thoughts, or a code fence around all of it."""
    text = re.sub(_THOUGHTS, "", text).strip()
    if fenced := re.fullmatch(_FENCED, text):
        text = fenced[2].strip()
    if not text:
        raise ModelError("the model's answer held only thoughts or an empty code block; try another model")
    return text


def too_long(how_to_make_room: str) -> ModelError:
    return ModelError(
        f"the prompt is too long for the model's context; {how_to_make_room}, or lower "
        f"{SUMMARY_MAX_CHARS.variable} to about twice the context's size in tokens"
    )


def timed_out(who: str, seconds: int) -> ModelError:
    return ModelError(f"{who} gave no answer in {seconds} s; try again, or raise {MODEL_TIMEOUT.variable}")


def refused(status: int, how_to_sign_in: str, names_the_model: str = _OTHER_MODEL) -> ModelError:
    if status in (401, 403):
        advice = f"the credentials were refused; {how_to_sign_in}"
    elif status == 404:
        advice = f"there is no such model; check {names_the_model}"
    elif status == 429:
        advice = "a rate or usage limit was reached; try again later"
    elif status >= 500:
        advice = "it is overloaded or down; try again later"
    else:
        advice = (
            f"the request was rejected; check the account's credit, or lower {SUMMARY_MAX_CHARS.variable}"
        )
    return ModelError(f"the model API answered HTTP {status}: {advice}")
