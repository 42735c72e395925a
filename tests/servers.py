"""Starting, finding and ending a test's server, and a prompt that only search by meaning can answer."""

import json
import os
import signal
import sys
from contextlib import suppress

from harness import CHECKOUT, context_of, is_locked, until

# It shares too few words with "Orders were charged twice" for keywords to find that session.
NEAR = "why were orders billed double by the card provider, repeated payments?"

_LOCKS = ".local/share/gitmem/server-v1/*.lock"
# A hook that waits for the server however busy the test machine is, and then names the modules it loaded.
_PATIENT_HOOK = f"""import posix, sys
sys.path.append({str(CHECKOUT)!r})
posix._exit = lambda _: None
from gitmem.apps.hooks import relay
relay.READY_SECONDS = relay.SILENT_SECONDS = 60
from gitmem.__main__ import main
main()
print(*sys.modules, file=sys.stderr)"""


def server_ids(folder, homes="."):
    """The process ids of the running servers. Each leads the group of its other processes."""
    written = [lock.read_text() for lock in folder.glob(f"{homes}/{_LOCKS}") if is_locked(lock)]
    return [int(text) for text in written if text]


def end_servers(folder):
    """Kill the servers of all the homes in a test's folder."""
    until(lambda: all(lock.read_text() or not is_locked(lock) for lock in folder.glob(f"*/{_LOCKS}")))
    for server in server_ids(folder, "*"):
        with suppress(ProcessLookupError):
            os.killpg(server, signal.SIGKILL)


def children_of(repo, server):
    listed = repo.run("ps", "-eo", "ppid=,pid=,stat=").stdout.splitlines()
    rows = [row.split() for row in listed]
    return [int(child) for parent, child, state in rows if int(parent) == server and state[0] != "Z"]


def start_server(repo):
    """Turn the server on, start a chat, and return the server's process id once it listens."""
    repo.env.pop("MB_SERVER", None)
    repo.chat().start()
    until(lambda: "server: running" in repo.mem("doctor", code=None))
    (server,) = server_ids(repo.home)
    return server


def load_model(repo):
    """Return the server's process id once it has this clone's model."""
    server = start_server(repo)
    until(lambda: "which the server has loaded" in repo.mem("doctor"))
    return server


def run_hook(repo, event, payload, **env):
    """Run a hook as the shim does, and return what it printed and the modules that it loaded."""
    command = (sys.executable, "-PES", "-c", _PATIENT_HOOK, "hook", "claude", event)
    done = repo.run(*command, stdin=json.dumps(payload), **env)
    return done.stdout, set(done.stderr.split())


def served(chat, event, env=None, **fields):
    """Fire a hook, check that the server did its work, and return the context that the chat got."""
    answer, loaded = run_hook(chat.repo, event, chat.payload(event, **fields), **env or {})
    assert "gitmem.adapters.clients" not in loaded
    return context_of(json.loads(answer or "{}"))
