"""A scripted stand-in for the Anthropic Messages API, and for those that the other clients call.

A script is a list of replies. Every key of a reply is optional:

    text         what the model says, or the message of an error
    tools        the calls it makes, as [{"name": ..., "input": {...}}]
    when         play it only if the input since the model last spoke holds this text
    times        how often it may be played (1)
    delay        seconds to wait before answering
    status       answer with this HTTP error
    stop_reason  in place of "end_turn" or "tool_use"
    tokens       how full a client is told that its context is
    events       end a streamed answer after this many events, as a broken connection does

Replies without `when` go, in order, to requests that offer tools, so that a client's side queries do not
use them up. A request that no reply fits gets FALLBACK.
"""

import json
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from drive.other_apis import STREAMS

FALLBACK = {"text": "(unscripted reply)"}
_UNSTREAMED = ":generateContent"  # Gemini CLI asks for a summary this way
ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    500: "api_error",
    529: "overloaded_error",
}


class MockAPI(ThreadingHTTPServer):
    """Serves at `url` inside a `with` block. `requests` logs {time, method, path, headers, body, reply}."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self._script = list(script)
        self._plays = [0] * len(self._script)
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @property
    def unused(self):
        """The replies that were never played."""
        return [reply for reply, plays in zip(self._script, self._plays, strict=True) if not plays]

    def pick(self, body):
        newest = _newest_input(body)
        with self._lock:
            left = [(i, r) for i, r in enumerate(self._script) if self._plays[i] < r.get("times", 1)]
            fits = [i for i, reply in left if "when" in reply and _escaped(reply["when"]) in newest]
            if body.get("tools") or "input" in body:  # Codex lists its tools within its input
                fits += [i for i, reply in left if "when" not in reply]
            if not fits:
                return FALLBACK
            self._plays[fits[0]] += 1
            return self._script[fits[0]]

    def handle_error(self, request, client_address):
        # An interrupted client hangs up in mid-answer.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        route = self.path.partition("?")[0]
        reply = self.server.pick(body) if route.endswith(("/messages", _UNSTREAMED, *STREAMS)) else None
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = {"time": time.time(), "method": self.command, "path": self.path, "headers": headers}
        self.server.requests.append({**request, "body": body, "reply": reply})
        if route.endswith(("/count_tokens", ":countTokens")):
            self._send(200, json.dumps({"input_tokens": 100, "totalTokens": 100}))
        elif route.endswith(_UNSTREAMED) and "status" not in reply:
            self._send(200, json.dumps(STREAMS[":streamGenerateContent"](reply)[0]))
        elif route.endswith(tuple(STREAMS)) and "status" not in reply:
            (events,) = (stream(reply) for ending, stream in STREAMS.items() if route.endswith(ending))
            ending = "data: [DONE]\n\n" if route.endswith("/chat/completions") else ""
            self._send(
                200, "".join(f"data: {json.dumps(e)}\n\n" for e in events) + ending, "text/event-stream"
            )
        else:
            self._play({"status": 404, "text": "not mocked"} if reply is None else reply, body)

    do_GET = do_HEAD = do_POST

    def log_message(self, *args):
        pass

    def _play(self, reply, body):
        time.sleep(reply.get("delay", 0))
        if "status" in reply:
            kind = ERROR_TYPES.get(reply["status"], "invalid_request_error")
            error = {"type": kind, "message": reply.get("text", "scripted error")}
            self._send(reply["status"], json.dumps({"type": "error", "error": error}))
        elif body.get("stream"):
            events = list(_events(_message(reply, body)))[: reply.get("events")]
            stream = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
            self._send(200, stream, "text/event-stream")
        else:
            self._send(200, json.dumps(_message(reply, body)))

    def _send(self, status, text, content_type="application/json"):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        if status >= 400:
            self.send_header("retry-after", "0")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)


def _escaped(text):
    return json.dumps(text)[1:-1]


def _newest_input(body):
    newest = []
    for message in body.get("messages") or body.get("input") or body.get("contents") or []:
        spoke = message.get("role") in ("assistant", "model")
        newest = [] if spoke else [*newest, message.get("content", message)]
    return json.dumps(newest)


def _message(reply, body):
    text = [{"type": "text", "text": reply["text"]}] if "text" in reply else []
    calls = [{"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", **t} for t in reply.get("tools", [])]
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": body.get("model"),
        "content": text + calls,
        "stop_reason": reply.get("stop_reason", "tool_use" if calls else "end_turn"),
        "stop_sequence": None,
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def _events(message):
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}
