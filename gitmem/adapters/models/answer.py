"""What every back end returns, and the failures that they word alike.

No message quotes a program or a server: either may repeat the prompt or a credential.
"""

from typing import NamedTuple

from gitmem.base.errors import ModelError
from gitmem.base.settings import HAIKU_MODEL, MODEL_TIMEOUT, SONNET_MODEL, SUMMARY_MAX_CHARS

RETRIES = 2
# Keeps gitmem's hooks out of any agent that a back end starts.
NO_CAPTURE = {"MB_CAPTURE_SUBPROCESS": "1"}

MODEL_SETTINGS = {"haiku": HAIKU_MODEL, "sonnet": SONNET_MODEL}  # which model plays each role
_OTHER_MODEL = " or ".join(setting.variable for setting in MODEL_SETTINGS.values())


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


def timed_out(who: str, seconds: int) -> ModelError:
    return ModelError(f"{who} gave no answer in {seconds} s; try again, or raise {MODEL_TIMEOUT.variable}")


def refused(status: int, how_to_sign_in: str) -> ModelError:
    if status in (401, 403):
        advice = f"the credentials were refused; {how_to_sign_in}"
    elif status == 404:
        advice = f"there is no such model; check {_OTHER_MODEL}"
    elif status == 429:
        advice = "a rate or usage limit was reached; try again later"
    elif status >= 500:
        advice = "it is overloaded or down; try again later"
    else:
        advice = (
            f"the request was rejected; check the account's credit, or lower {SUMMARY_MAX_CHARS.variable}"
        )
    return ModelError(f"the model API answered HTTP {status}: {advice}")
