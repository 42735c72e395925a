"""What every back end returns, and the failures that they word alike.

No message quotes a program or a server: either may repeat the prompt or a credential.
"""

from typing import NamedTuple

from gitmem.base.errors import ModelError
from gitmem.base.settings import HAIKU_MODEL, MODEL_TIMEOUT, SONNET_MODEL, SUMMARY_MAX_CHARS

RETRIES = 2
# Keeps gitmem's hooks out of any agent that a back end starts.
NO_CAPTURE = {"MB_CAPTURE_SUBPROCESS": "1"}

_OTHER_MODEL = f"{HAIKU_MODEL.variable} or {SONNET_MODEL.variable}"


class Answer(NamedTuple):
    text: str
    input_tokens: int
    output_tokens: int


def is_finished(stop_reason: object) -> bool:
    return stop_reason in ("end_turn", "stop_sequence")


def unfinished(stop_reason: object) -> ModelError:
    cause = "declined to answer" if stop_reason == "refusal" else "was cut off before the end of its answer"
    return ModelError(f"the model {cause}; try again, or choose another with {_OTHER_MODEL}")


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
