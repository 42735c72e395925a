"""Downloading a model from a hub on loopback, which also plays a proxy, and fails in each way that they do."""

import subprocess
import sys
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

FILES = {"tokenizer.json", "tokenizer_config.json", "onnx/model.onnx", "1_Pooling/config.json"}
DOWNLOAD = """
import sys, time
from gitmem.adapters.models.hub import download
from gitmem.base.errors import ModelError
clock = [0]
time.monotonic, time.sleep = lambda: clock[0], lambda seconds: clock.append(clock.pop() + seconds)
try:
    print(download("shop/model"))
except ModelError as error:
    print(clock[0])
    sys.exit(str(error))
"""


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.send_error(407)

    def do_GET(self):
        file = self.path.partition("/resolve/")[2].partition("/")[2]
        fault = self.server.fault(self.command, file)
        if fault == "hang up":
            return
        self.send_response(fault if isinstance(fault, int) else 200 if file in FILES else 404)
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("ETag", f'"{sha1(file.encode()).hexdigest()}"')
        self.send_header("Content-Length", "2")
        self.end_headers()
        if self.command == "GET" and fault != "drop":
            self.wfile.write(b"{}")

    do_HEAD = do_GET


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.fault, server.address = lambda *_: None, f"127.0.0.1:{server.server_port}"
        server.env = {
            "HOME": str(tmp_path),
            "HF_ENDPOINT": f"http://{server.address}",
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def download(hub, **env):
    """Waits pass at once, and a failure prints how many seconds they would have taken."""
    return subprocess.run([sys.executable, "-c", DOWNLOAD], env=hub.env | env, capture_output=True, text=True)


def refusal(hub, **env):
    done = download(hub, **env)
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    assert float(done.stdout) <= 5 and "keyword search still works" in done.stderr
    return done.stderr


def test_a_downloaded_model_is_found_again_without_the_hub(hub):
    answers = iter([503])
    hub.fault = lambda *_: next(answers, None)
    folder = download(hub).stdout
    assert folder.endswith("c" * 40 + "\n")
    hub.fault = lambda *_: "hang up"
    assert download(hub).stdout == folder == download(hub, HF_HUB_OFFLINE="1").stdout


@pytest.mark.parametrize(
    ("fault", "files", "expected"),
    [
        ("hang up", FILES, "Check the network"),
        (503, FILES, "503"),
        (404, FILES, "a hub model with ONNX weights"),
        (404, {"onnx/model.onnx"}, "a hub model with ONNX weights"),
        ("drop", {"onnx/model.onnx"}, "peer closed connection"),
        ("drop", {"1_Pooling/config.json"}, "peer closed connection"),
    ],
)
def test_a_failing_hub_is_named(hub, fault, files, expected):
    hub.fault = lambda _, file: fault if file in files else None
    assert expected in refusal(hub)


def test_a_hub_that_is_down_is_named(hub):
    hub.shutdown()
    hub.server_close()
    assert "Connection refused" in refusal(hub)


@pytest.mark.parametrize(
    ("variable", "scheme", "expected"),
    [
        ("HTTPS_PROXY", "http", "407"),
        ("ALL_PROXY", "socks5", "install socksio"),
        ("all_proxy", "socks4", "scheme"),
    ],
)
def test_a_failing_proxy_is_named_without_its_password(hub, variable, scheme, expected):
    proxy = {variable: f"{scheme}://dev:hunter2@{hub.address}"}
    said = refusal(hub, HF_ENDPOINT=f"https://{hub.address}", **proxy)
    assert expected in said and variable in said and "hunter2" not in said


@pytest.mark.parametrize("variable", ["HF_HUB_ETAG_TIMEOUT", "SSL_CERT_FILE"])
def test_a_variable_with_a_wrong_value_is_named(hub, variable):
    assert variable in refusal(hub, **{variable: "nonsense"})


def test_a_cache_that_cannot_be_written_is_named(hub, tmp_path):
    (tmp_path / "file").touch()
    assert "Set HF_HOME" in refusal(hub, HF_HOME=str(tmp_path / "file"))
