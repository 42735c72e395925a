"""The `openai` back end: any server with OpenAI's chat completions API, on this machine or elsewhere."""

import http.client
import json
import re
import socket
import ssl
import threading
import time
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlsplit

from gitmem.adapters.models import endpoint
from gitmem.adapters.models.answer import TOO_LONG, ModelAnswer, refused, timed_out, token_count, too_long
from gitmem.base.errors import ModelError
from gitmem.base.settings import OPENAI_MODEL, OPENAI_URL, SUMMARY_MAX_CHARS

MAX_REPLY_BYTES = 4_000_000
_MORE_CONTEXT = "give the server a larger context (OLLAMA_CONTEXT_LENGTH, or llama-server's -c)"
_OTHER_MODEL = f"try again, or name another model in {OPENAI_MODEL.key}"
_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "", None)
# No token spans two words or numbers, so a prompt has at least as many tokens as it has of these.
_WORD = r"[A-Za-z\x80-\U0010ffff]+|[0-9]+"
# No context is this small. A lower count is a placeholder, or leaves out what the server had cached.
_FEWEST_TOKENS = 1000


def ask(url: str, model: str, instructions: str, text: str, seconds: int) -> ModelAnswer:
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
    # No temperature or token limit is sent: for each, some servers refuse the request.
    status, body = _post(url, {"model": model, "messages": messages, "stream": False}, seconds)
    if status != 200:
        raise _failure(url, status, body)
    choice, usage = _parsed(url, body)
    read = token_count(usage, "prompt_tokens")
    # Ollama cuts a prompt down to its context, and reports success.
    if _FEWEST_TOKENS <= read < len(re.findall(_WORD, f"{instructions} {text}")):
        raise too_long(_MORE_CONTEXT)
    return ModelAnswer(_whole_text(choice), read, token_count(usage, "completion_tokens"))


def _post(url: str, request: dict[str, Any], seconds: int) -> tuple[int, str]:
    """Return the status and body. Unlike urllib, http.client follows no redirect and no proxy variable."""
    headers = {"Content-Type": "application/json", "User-Agent": "gitmem"}
    if key := endpoint.key_for(url):
        if not (key.isascii() and key.isprintable()):
            raise ModelError(f"the key has a character that no key has; {endpoint.how_to_give_key(url)}")
        headers["Authorization"] = f"Bearer {key}"
    deadline = time.monotonic() + seconds
    try:
        parts = urlsplit(url)
        kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        with closing(
            kind(parts.hostname or "", parts.port or kind.default_port, timeout=seconds)
        ) as connection:
            connection.connect()
            # The socket's own time-out starts again with each read, and a gateway may trickle blanks.
            timer = threading.Timer(deadline - time.monotonic(), _hang_up, [connection.sock])
            timer.start()
            try:
                connection.request("POST", f"{parts.path}/chat/completions", json.dumps(request), headers)
                response = connection.getresponse()
                body = response.read(MAX_REPLY_BYTES)
            finally:
                timer.cancel()
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise (timed_out(url, seconds) if time.monotonic() >= deadline else _unreached(url, error)) from None
    if time.monotonic() >= deadline:
        raise timed_out(url, seconds)
    return response.status, body.decode(errors="replace")


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _unreached(url: str, error: Exception) -> ModelError:
    if isinstance(error, ssl.SSLCertVerificationError):
        return ModelError(f"the certificate of {url} is not trusted; name its authority's in SSL_CERT_FILE")
    if isinstance(error, ConnectionResetError | http.client.IncompleteRead):
        return ModelError(f"{url} hung up before the end of its answer; see the server's log, and try again")
    return ModelError(
        f"cannot reach {url} ({type(error).__name__}); start the server, or correct {OPENAI_URL.key}"
    )


def _failure(url: str, status: int, body: str) -> ModelError:
    if 300 <= status < 400:
        return ModelError(
            f"{url} answered HTTP {status}, a redirect, which gitmem does not follow with a chat or a key; "
            f"put the final address in {OPENAI_URL.key}"
        )
    if status == 413 or (status != 429 and re.search(TOO_LONG, body)):
        return too_long(_MORE_CONTEXT)
    # Servers disagree on the status for a model that they do not have.
    if status == 400 and re.search(r"(?i)(invalid|unknown|valid) model|model.{0,80}not (found|exist)", body):
        return ModelError(f"{url} has no such model; check {OPENAI_MODEL.key}")
    names_the_model = f"{OPENAI_MODEL.key}, and {OPENAI_URL.key}, which mostly ends in /v1"
    return refused(status, endpoint.how_to_give_key(url), names_the_model)


def _parsed(url: str, body: str) -> tuple[dict[str, Any], object]:
    """Return the reply's first choice and its usage."""
    with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
        reply = json.loads(body)
        if reply.get("error"):  # a gateway that has already sent its 200 can report a failure only so
            if re.search(TOO_LONG, body):
                raise too_long(_MORE_CONTEXT)
            raise ModelError(f"{url} reported a failure; see the server's log, and try again")
        if isinstance(reply["choices"][0]["message"], dict):
            return reply["choices"][0], reply.get("usage")
    raise ModelError(
        f"the reply of {url} is not a whole chat completion; try again, or correct {OPENAI_URL.key}"
    )


def _whole_text(choice: dict[str, Any]) -> str:
    message, ending = choice["message"], choice.get("finish_reason")
    if ending == "length":
        raise ModelError(
            f"the model was cut off before the end of its answer; {_MORE_CONTEXT}, lower "
            f"{SUMMARY_MAX_CHARS.variable}, or name another model in {OPENAI_MODEL.key}"
        )
    if ending == "content_filter" or message.get("refusal"):
        raise ModelError(f"the model declined to answer; {_OTHER_MODEL}")
    if ending not in _FINISHED:
        raise ModelError(f"the model did not finish its answer; {_OTHER_MODEL}")
    content = message.get("content")
    if isinstance(content, list):  # some servers put thoughts and text in parts of their own
        parts = [part for part in content if isinstance(part, dict) and part.get("type") == "text"]
        content = "".join(str(part.get("text") or "") for part in parts)
    if not isinstance(content, str) or not content.strip():
        raise ModelError(f"the model's answer was empty; {_OTHER_MODEL}")
    return content
