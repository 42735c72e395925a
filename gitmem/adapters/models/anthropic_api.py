"""The `anthropic` back end: the Messages API, through the official SDK."""

import asyncio
import os

import anthropic

from gitmem.adapters.models.answer import RETRIES, ModelAnswer, refused, timed_out, whole_text
from gitmem.base.errors import ModelError

MODEL_IDS = {"haiku": "claude-haiku-5-5", "sonnet": "claude-sonnet-5-6"}
MAX_TOKENS = 8192
_CREDENTIALS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")


def ask(model: str, instructions: str, text: str, seconds: int) -> ModelAnswer:
    if not any(map(os.environ.get, _CREDENTIALS)):
        raise ModelError("the anthropic back end has no key; set ANTHROPIC_API_KEY")
    try:
        return asyncio.run(_request(MODEL_IDS.get(model, model), instructions, text, seconds))
    except (TimeoutError, anthropic.APITimeoutError):
        raise timed_out("the model API", seconds) from None
    except anthropic.APIStatusError as error:
        raise refused(error.status_code, "check ANTHROPIC_API_KEY") from None
    except anthropic.APIConnectionError:
        raise ModelError(
            "cannot reach the model API; check the network, ANTHROPIC_BASE_URL and ANTHROPIC_API_KEY"
        ) from None
    except ModelError:
        raise
    except Exception as error:  # the SDK lets a malformed key, address or reply fail in many ways
        raise ModelError(
            f"the model API call failed ({type(error).__name__}); "
            "check ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL"
        ) from None


async def _request(model: str, instructions: str, text: str, seconds: int) -> ModelAnswer:
    # The SDK's own time-out starts again with each read and each retry; this one covers the whole call.
    async with (
        anthropic.AsyncAnthropic(timeout=seconds, max_retries=RETRIES) as client,
        asyncio.timeout(seconds),
    ):
        messages: list[anthropic.types.MessageParam] = [{"role": "user", "content": text}]
        reply = await client.messages.create(
            model=model, max_tokens=MAX_TOKENS, system=instructions, messages=messages
        )
    said = "".join(block.text for block in reply.content if block.type == "text")
    said = whole_text(said, reply.stop_reason)
    return ModelAnswer(said, reply.usage.input_tokens, reply.usage.output_tokens)
