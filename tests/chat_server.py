"""A scripted server with OpenAI's chat completions API, on loopback.

As a program, for use inside a network namespace, it takes PORT BODY COMMAND… and serves while the command runs.
"""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish_reason="stop", prompt_tokens=100, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return {"choices": [choice], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 10}}


class ChatServer(ThreadingHTTPServer):
    """Serves at `url` inside a `with` block. `requests` logs {path, headers, body}."""

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.closing = [], threading.Event()
        self.answer(completion("(unscripted reply)"))

    def answer(self, body, status=200, headers=None, fault=""):
        """Set the reply to every request. A `fault` is "silence", "trickle", "hang up" or "half"."""
        self.reply = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.status, self.more_headers, self.fault = status, headers or {}, fault

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        headers = {name.lower(): value for name, value in self.headers.items()}
        server.requests.append({"path": self.path, "headers": headers, "body": body})
        if server.fault == "silence":
            server.closing.wait()
        elif server.fault != "hang up":
            with suppress(ConnectionError):
                self._reply(server)

    do_GET = do_POST

    def _reply(self, server):
        self.send_response(server.status)
        length = {} if server.fault == "trickle" else {"Content-Length": len(server.reply)}
        for name, value in (length | server.more_headers).items():
            self.send_header(name, value)
        self.end_headers()
        while server.fault == "trickle" and not server.closing.wait(0.1):
            self.wfile.write(b" ")
        self.wfile.write(server.reply[: len(server.reply) // 2] if server.fault == "half" else server.reply)

    def log_message(self, *args):
        pass


if __name__ == "__main__":
    with ChatServer(int(sys.argv[1])) as server:
        server.answer(sys.argv[2])
        sys.exit(subprocess.run(sys.argv[3:]).returncode)
