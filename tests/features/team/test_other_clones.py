"""Reclaiming one's own sessions in a fresh clone, `init`'s look at origin, and the sync after a chat."""

import os
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from harness import code, until


@pytest.fixture
def remote(repo):
    path = repo.root.with_name("remote.git")
    repo.git("init", "-q", "--bare", "-b", "main", path)
    repo.git("remote", "add", "origin", path)
    repo.git("push", "-q", "-u", "origin", "main")
    return repo.at(path)


@pytest.fixture
def join(repo, remote):
    clones = []

    def joined(name):
        clones.append(repo.clone(remote.root, name))
        clones[-1].mem("init", "--agent", "none", "--no-import")
        return clones[-1]

    yield joined
    for clone in clones:
        clone.mem("flush", code=None)


def published(remote):
    remote.git("gc", "-q", "--prune=now")
    return remote.git("cat-file", "--batch-all-objects", "--batch")


def shared_refs(remote):
    return remote.git("for-each-ref", "refs/gitmem/shared")


def become(clone, name="Dev", email="dev@example.invalid"):
    clone.git("config", "user.name", name)
    clone.git("config", "user.email", email)
    return clone


def kinds(clone, query):
    return ["team" if hit["source"].startswith("team/") else "session" for hit in clone.recall(query)]


def counts(clone):
    status = clone.json("status")
    return status["sessions"], status["team_sessions"]


def test_a_fresh_clone_reclaims_its_sessions_and_takes_them_back_for_everyone(repo, remote, join):
    chat = repo.build("Cache the walrus pages in Redis", "cache.py", code("redis"))
    forgotten, deleted = repo.remember("Rename the otter table"), repo.remember("Paint the bison page")
    hidden = repo.remember("Count the lemur stock")
    repo.commit(message="Add the cache")
    repo.git("push", "-q")
    repo.mem("sync", "--yes")
    mate = join("mate")
    mate.remember("Ask the heron team")
    mate.mem("sync", "--yes")

    new = become(join("new"))
    assert "--reclaim" in new.mem("sync", "--yes") and counts(new) == (0, 5)
    assert "--reclaim" not in new.mem("sync", "--yes")
    new.mem("forget", "--id", hidden.id, "--yes")
    refused = new.run("git", "mem", "sync", "--reclaim", code=1)
    assert "walrus" in refused.stdout and "heron" not in refused.stdout and counts(new) == (0, 4)
    assert "Published 0 sessions, and withdrew 1" in new.mem("sync", "--reclaim", "--yes")
    assert counts(new) == (3, 1) and kinds(new, "walrus") == ["session"] and new.is_clean()
    assert [hit["session"] for hit in new.json("why", "cache.py:2")] == [chat.id]
    before = shared_refs(remote)
    assert "No other clone has" in new.mem("sync", "--reclaim", "--yes") and shared_refs(remote) == before

    chat.repo = deleted.repo = new
    chat.turn("Now the ibis queue")
    assert len(chat.bullets) == 2
    chat.hand_edit("walrus", "")
    deleted.file.unlink()
    new.mem("forget", "--id", forgotten.id, "--yes")
    new.remember("Feed the stoat")
    assert not new.run("git", "mem", "sync").stderr
    mate.mem("sync")
    assert counts(mate) == (1, 2) and mate.found("ibis") == [chat.id]
    assert published(remote).count("Now the ibis queue") == 1

    # The first clone still runs, and brings nothing back.
    repo.remember("Oil the tapir gate")
    repo.mem("sync")
    new.mem("sync")
    mate.mem("sync")
    assert not repo.found("otter") and mate.found("tapir") and kinds(new, "tapir") == ["team"]
    for word in ("walrus", "otter", "bison", "lemur"):
        assert word not in published(remote) and not mate.found(word)
    assert "Reclaimed 1 session" in new.mem("sync", "--reclaim", "--yes")
    assert new.run("git", "mem", "uninstall", "--purge", code=1).stdout.count("--delete refs/") == 2


def test_the_transcript_of_a_reclaimed_session_adds_only_later_turns(repo, remote, join):
    chat = (
        repo.remember("Go on", when=time.time() - 60).turn("Ask the heron team").turn("Plan the walrus queue")
    )
    chat.hand_edit("Ask the heron", "Ask the")
    repo.mem("sync", "--yes")
    new = become(join("new"))
    new.mem("sync", "--fetch", "--reclaim", "--yes")
    new.mem("forget", "--id", f"{chat.id}:3", "--yes")
    chat.repo, chat.when = new, None
    chat.turn("Go on")
    assert [bullet.split('"')[1] for bullet in chat.bullets] == ["Go on", "Ask the team", "Go on"]


def test_init_asks_for_no_password(plain, tmp_path):
    class Locked(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="shop"')
            self.end_headers()

    requests, window = [], tmp_path / "window"
    window.write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\n")
    window.chmod(0o755)
    with HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        plain.git("remote", "add", "origin", f"http://127.0.0.1:{server.server_port}/shop.git")
        plain.git("config", "core.askPass", window)
        plain.mem("init", "--agent", "none", GIT_ALLOW_PROTOCOL="http", GIT_ASKPASS=str(window))
        server.shutdown()
    assert requests and not (tmp_path / "asked").exists()


def test_a_namesake_is_offered_nothing(repo, remote, join):
    repo.remember("Rename the otter table")
    repo.mem("sync", "--yes")
    namesake = become(join("namesake"), email="other@example.invalid")
    assert "No other clone has" in namesake.mem("sync", "--fetch", "--reclaim", "--yes")
    assert counts(namesake) == (0, 1) and "dev@example" not in repo.git(
        "grep", "-h", "", shared_refs(remote)[:40]
    )


def test_init_names_the_sessions_at_origin_and_never_waits_or_asks(repo, remote, tmp_path):
    def init(name, program=None):
        clone = repo.clone(remote.root, name)
        if program:
            clone.git("config", "remote.origin.uploadpack", program)
        said = clone.mem("init", "--agent", "none", "--no-import")
        assert not clone.git("for-each-ref", "refs/gitmem/shared")
        return "origin has sessions from 1 other clone" in said

    assert not init("early")
    repo.remember("Rename the otter table")
    repo.mem("sync", "--yes")
    assert init("late")
    seen = tmp_path / "seen"
    assert not init("slow", program=f'echo $$ "$GIT_TERMINAL_PROMPT" >{seen}; exec sleep 3000 #')
    process, prompts = seen.read_text().split()
    assert prompts == "0"
    until(lambda: os.popen(f"ps -o stat= -p {process}").read().strip()[:1] in ("", "Z"))


def test_a_chat_is_synced_at_its_end_only_by_choice_and_to_approved_urls(repo, remote):
    def chat(word):
        repo.remember(f"Rename the {word} table").end()
        repo.mem("flush")
        return word in published(remote)

    def failures():
        return [failure["message"] for failure in repo.json("status")["failures"]]

    repo.mem("config", "set", "autoSync", "on")
    assert not chat("otter") and not chat("heron")
    assert failures() == ["no remote is approved yet; run `git mem sync` once"]
    second = repo.at(remote.root.with_name("second.git"))
    repo.git("init", "-q", "--bare", second.root)
    repo.git("remote", "add", "second", second.root)
    repo.mem("sync", "--yes")
    assert chat("bison") and len(failures()) == 1
    repo.mem("config", "set", "autoSync", "off")
    assert not chat("lemur")

    repo.mem("config", "set", "autoSync", "on")
    repo.git("config", "remote.origin.pushurl", second.root)
    assert not chat("stoat") and "not approved" in failures()[-1] and not shared_refs(second)
    repo.git("config", "--unset", "remote.origin.pushurl")
    repo.git("config", "remote.origin.receivepack", "false")
    assert not chat("tapir") and "cannot push to origin" in repo.mem("status")
    assert "background sync failed" in repo.mem("doctor", code=None)
