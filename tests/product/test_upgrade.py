"""Each earlier release is installed, used, and upgraded in place to this checkout. Nobody runs `init` again."""

import fcntl
import json
import re
import subprocess
from contextlib import contextmanager

import pytest
from fake_model import FakeModel
from harness import CHECKOUT, Repo, all_files, code, until
from installation import Installation, copy_of_checkout
from servers import NEAR, load_model
from transcripts import CodexChat, event

from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.sessions.session import Session

RELEASES = ["adb0991"]  # add the commit of each release
# What doctor may say of a healthy upgrade, in which nobody has run `init` again.
ADVICE = ("man page", "for tool notes and subagents", "`git mem doctor --fix` repairs")
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("release", RELEASES, indirect=True)]

STATUS = ".memory-bank/status.md"
PLAN = "---\nstatus: in_progress\n---\n# Checkout\n\n<!-- mb-stage:1 -->\n### Stage 1: Cart\n- [ ] Totals add up\n"


class InstalledRepo(Repo):
    """Its chats run the hook commands that `init` wrote into Claude Code's settings."""

    def hook(self, event, payload, **env):
        (group,) = json.loads((self.home / ".claude/settings.json").read_text())["hooks"][event]
        (hook,) = group["hooks"]
        env = {"CLAUDE_PROJECT_DIR": str(self.root)} | env
        done = self.run("sh", "-c", hook["command"], stdin=json.dumps(payload), **env)
        assert done.stderr == ""
        return json.loads(done.stdout or "{}")


@pytest.fixture
def release(request, tmp_path):
    """A folder with the release's source, taken from this repository's history."""

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True)

    if git("cat-file", "-e", request.param).returncode:
        git("fetch", "--unshallow")
    archive = git("archive", request.param)
    if archive.returncode:
        pytest.fail(
            f"this clone lacks the release {request.param}, and `git fetch --unshallow` did not bring it; run the test in a full clone"
        )
    (folder := tmp_path / "release").mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder


def start_using(repo, release):
    """Install the release and run `init`, and return the repository and its installation."""
    repo = InstalledRepo(repo.root, repo.home, repo.env)
    installation = Installation(repo, repo.home / "venv").install(release)
    repo.mem("init", "--agent", "claude", "--no-import")
    repo.commit(message="Add the bank")
    return repo, installation


@pytest.fixture
def user(plain, release, tmp_path):
    repo, installation = start_using(plain, release)
    checkout = copy_of_checkout(tmp_path / "checkout")
    repo.upgrade = lambda: installation.install(checkout)
    repo.downgrade = lambda: installation.install(release)
    return repo


@contextmanager
def no_worker(repo):
    """Hold the worker's lock, so that jobs stay in the queue."""
    repo.mem("flush")
    with (repo.state / "locks/worker").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def queued(repo):
    return {path.name.partition(".")[0] for path in (repo.state / "queue").iterdir()}


def shown_without_age(repo, chat):
    flags = ["--raw"] if "--raw" in repo.mem("show", "-h") else []  # the first release has no other form
    return re.sub(r" \(\d+[sm]\)\n", "\n", repo.mem("show", *flags, chat.id), count=1)


def assert_healthy(repo):
    repo.mem("flush")
    assert [
        line
        for line in repo.mem("doctor").splitlines()
        if not line.startswith("ok") and not any(advice in line for advice in ADVICE)
    ] == []
    status = repo.json("status")
    assert (status["failures"], status["queued"]) == ([], 0)
    repo.git("fsck", "--strict")


def assert_kept(before, after):
    """A later release may add keys to JSON output, but it changes no value."""
    assert {key: after.get(key) for key in before} == before


def test_what_was_stored_opens_whole_and_queued_jobs_run(user):
    model = FakeModel(user)
    user.mem("config", "set", "notes", "on")
    built = user.build("Cache the pages in Redis", "cache.py", code("redis"), "Every server shares it.")
    commit = user.commit(message="Add the cache")
    built.end()
    edited = user.remember("Feed the walrus some herring")
    edited.hand_edit("some herring", "fresh clams")
    forgotten = user.remember("Groom the giraffe")
    user.mem("forget", "--yes", "--id", forgotten.id)
    off_record = user.remember("Count the pelicans").turn("Hide the quagga", env={"MB_EPHEMERAL": "1"})
    user.pin("Indent with tabs")
    user.mem("remember", "--yes", "global", "Answer in German")
    user.mem("forget", "--yes", "--id", user.pin("Deploy on Fridays"))
    user.commit({".memory-bank/plans/2026-01-05_checkout.md": PLAN}, "Plan the checkout")
    user.mem("work")
    run = user.json("work", "--result", "pass")
    with no_worker(user):
        waiting = user.remember("Retry the webhooks").end()
        shown = {chat.id: shown_without_age(user, chat) for chat in (built, edited, off_record)}
        copies = {chat.id: chat.text for chat in (built, edited, off_record)}
        memories = all_files(user.home / ".local/share/gitmem/memories")
        note = user.git("notes", "--ref=gitmem", "show", commit)
        summaries = len(model.calls("summary"))
        user.upgrade()
    assert "end" in queued(user)

    context = user.chat().start()  # which wakes the worker
    until(lambda: "## Summary" in waiting.text)
    assert len(model.calls("summary")) == summaries + 1
    assert "Indent with tabs" in context and "Answer in German" in context and "Fridays" not in context
    assert "Feed the walrus fresh clams" in context
    for chat in (built, edited, off_record):
        assert (shown_without_age(user, chat), chat.text) == (shown[chat.id], copies[chat.id])
    assert_kept(memories, all_files(user.home / ".local/share/gitmem/memories"))
    assert_kept(run, user.json("work"))
    assert user.json("work", "--result", "pass")["step"] != run["step"]
    (reason,) = user.json("why", "cache.py:3")
    assert (reason["session"], reason["commits"], reason["fate"]) == (built.id, [commit], "present")
    assert user.git("notes", "--ref=gitmem", "show", commit) == note

    assert "Imported 0 turns" in user.mem("import", built.transcript.parent)
    assert user.found("giraffe") == user.found("quagga") == user.found("herring") == []
    edited.turn("Then clean its pool")
    assert len(edited.bullets) == 2 and "fresh clams" in edited.bullets[0]
    assert "Redis" in user.chat().ask("How do we cache the pages in Redis?")
    assert_healthy(user)
    assert "clean its pool" in user.saved_text()


def heredoc(word):
    return f"cat > {word}.py <<'END'\n{code(word)}END\n"


def authors(repo, place):
    repo.mem("flush")
    return [reason["session"] for reason in repo.json("why", place)]


def ledger_files(chat):
    """The evidence for each file, by its checksum."""
    stored = (chat.repo.state / f"store/sessions/{chat.id}.md").read_text()
    turns = Session.decode(chat.id, stored).ledger["turns"].values()
    return {file: lines for turn in turns for file, lines in turn["files"].items()}


def quoted(word, quote):
    return code(word).replace("(", f"({quote}the {word} ").replace(")", f"{quote})")


def test_old_sessions_keep_their_links_and_gain_new_ones_from_their_transcripts(user):
    kept, lost = (user.build("Write it", f"{word}.py", quoted(word, "'")) for word in ("kept", "lost"))
    plain = user.build("Write it", "plain.py", code("plain"))
    user.commit({"plain.py": code("plain")})
    user.commit({f"{word}.py": quoted(word, '"') for word in ("kept", "lost")})  # a formatter has run
    quiet = user.chat().user("Commit it").shell(heredoc("quiet") + "git add quiet.py && git commit -qm Quiet")
    quiet.reply("Done.").stop()
    assert [authors(user, f"{word}.py:2") for word in ("plain", "kept", "quiet")] == [[plain.id], [], []]
    texts = [chat.text for chat in (kept, lost, plain, quiet)]
    lost.transcript.unlink()
    plain.transcript.unlink()
    user.upgrade()

    found = [authors(user, f"{word}.py:2") for word in ("plain", "kept", "quiet", "lost")]
    assert found == [[plain.id], [kept.id], [quiet.id], []]
    assert [chat.text for chat in (kept, lost, plain, quiet)] == texts
    assert_healthy(user)


def test_completing_old_sessions_brings_back_nothing_that_was_withheld(user):
    words = ("giraffe", "quagga", "narwhal", "ibex", "okapi", "tapir", "walrus", "otter")
    chats = {word: user.chat() for word in words}
    for word, chat in chats.items():
        chat.turn("Say hello")
        chat.user(f"Feed the <private>{word}</private>" if word == "okapi" else f"Feed the {word}")
        chat.shell(heredoc(word) + f"git add {word}.py && git commit -qm 'Feed it'").reply("Done.")
        chat.stop(env={"MB_EPHEMERAL": "1"} if word == "tapir" else {})
    user.mem("forget", "--yes", "--id", chats["giraffe"].id)
    chats["quagga"].hand_edit("Feed the quagga", "Feed the <private>quagga</private>")
    chats["narwhal"].hand_edit("narwhal", "seal")
    chats["ibex"].file.write_text(chats["ibex"].text.rpartition("\n- ")[0] + "\n")
    chats["walrus"].file.unlink()
    user.mem("flush")
    texts = {word: chat.text for word, chat in chats.items() if chat.files}
    user.upgrade()

    user.mem("flush")
    user.mem("import", chats["otter"].transcript.parent)
    assert {word: chat.text for word, chat in chats.items() if chat.files} == texts
    assert [word for word in words[1:] if ledger_files(chats[word])] == ["otter"]
    for word in ("giraffe", "narwhal", "ibex", "okapi", "tapir"):
        assert user.places_holding(word, objects=False) == [] and word not in user.saved_text()


def test_the_release_opens_what_this_checkout_stored(user, release):
    source = "".join(path.read_text() for path in (release / "gitmem").rglob("*.py"))
    assert [kind for kind in JobKind if f'"{kind}"' not in source] == []  # any may be left in the queue
    user.mem("flush")
    user.upgrade()
    built = user.build("Cache the pages in Redis", "cache.py", code("redis"))
    user.commit(message="Add the cache")
    built.ask("Feed the walrus")
    built.user("Feed the walrus").shell(heredoc("walrus") + "git add . && git commit -qm Feed").stop()
    assert authors(user, "walrus.py:2") == [built.id]
    evidence = ledger_files(built)
    assert all("prints" in lines for lines in evidence.values())
    with no_worker(user):
        built.end()  # which leaves it a job
        user.downgrade()

    assert user.found("redis") == authors(user, "cache.py:2") == authors(user, "walrus.py:2") == [built.id]
    built.user("Count the pelicans").write("birds.py", quoted("pelican", "'")).reply("Done.").stop()
    assert len(built.bullets) == 3 and evidence.items() < ledger_files(built).items()
    assert_healthy(user)
    user.upgrade()
    user.commit()
    assert authors(user, "birds.py:2") == authors(user, "walrus.py:2") == [built.id]
    assert_healthy(user)


def test_codex_turns_that_the_release_passed_over_are_read_and_no_other_repeats(user):
    older, mixed = CodexChat(user, "event", "older"), CodexChat(user, thread="mixed")
    older.turn("Feed the walrus").fire("Stop")
    mixed.add(event("thread_goal_updated", goal={"objective": "Groom the giraffe"})).turn("", turn="goal")
    mixed.turn("# Context from my IDE setup:\n## My request for Codex:\nCount the pelicans").fire("Stop")
    user.mem("flush")
    user.upgrade()

    user.mem("import")
    assert user.found("walrus") == ["older"] and user.found("giraffe") == ["mixed"]
    assert sum(path.read_text().count("pelicans") for path in user.sessions.glob("2*.md")) == 1


def test_the_installed_git_hooks_and_merge_drivers_go_on(user):
    for branch in ("one", "two"):
        user.git("checkout", "-q", "-b", branch, "main")
        user.mem("done", "-m", f"Finished {branch}")
        user.commit()
    user.mem("flush")
    user.upgrade()

    assert user.run("git", "merge", "--no-edit", "one").stderr == ""
    progress = user.read(".memory-bank/progress.md")
    assert "Finished one" in progress and "Finished two" in progress and "<<<<" not in user.read(STATUS)
    chat = user.build("Cache the pages in Redis", "cache.py", code("redis"))
    with no_worker(user):
        user.commit({"other.py": code("other")})
        user.git("add", "cache.py")
        said = user.run("git", "commit", "-m", "Add the cache", MB_DRIFT_WARN_COMMITS="1").stderr
        assert "The bank is stale" in said and "Traceback" not in said  # pre-commit has run
        assert "link" in queued(user)  # and so has post-commit
    assert [reason["session"] for reason in user.json("why", "cache.py:3")] == [chat.id]
    user.mem("done", "-m", "Cached the pages")
    user.commit()
    assert_healthy(user)


def test_a_teammate_on_the_old_release_reads_and_is_read(user, release):
    remote = user.root.with_name("remote.git")
    user.git("init", "-q", "--bare", "-b", "main", remote)
    user.git("remote", "add", "origin", remote)
    user.git("push", "-q", "-u", "origin", "main")
    teammate, _ = start_using(user.clone(remote, "teammate"), release)
    early, withdrawn = user.remember("Feed the walrus"), user.remember("Groom the giraffe")
    theirs = teammate.build("Count the pelicans", "birds.py", code("pelican"))
    teammate.commit(message="Count them")
    teammate.git("push", "-q")
    user.git("pull", "-q")
    for repo in (user, teammate, user):
        repo.mem("sync", "--yes")
    assert teammate.found("giraffe") == [withdrawn.id]
    refs = user.at(remote).git("for-each-ref", "--format=%(refname)")
    user.mem("flush")
    user.upgrade()

    assert user.found("pelicans") == authors(user, "birds.py:2") == [theirs.id]
    reply = "Every server shares it.\n\n## Summary\n- turn: 9 of the narwhal plan\n\n```\nTTL = 60\n```"
    late = user.build("Cache the pages:\n- in Redis\n- for the ibex", "cache.py", code("redis"), reply)
    user.commit(message="Add the cache")
    user.git("push", "-q")
    user.mem("forget", "--yes", "--id", withdrawn.id)
    user.mem("sync")  # the consent given before the upgrade holds
    assert set(refs.split()) <= set(user.at(remote).git("for-each-ref", "--format=%(refname)").split())
    assert '"prints"' in user.at(remote).git(
        "grep", "-h", "prints", *(ref for ref in refs.split() if "gitmem" in ref)
    )

    teammate.git("pull", "-q", "--rebase")
    theirs.turn("Weigh the otters")
    assert teammate.run("git", "mem", "sync").stderr == ""
    assert (teammate.found("walrus"), teammate.found("giraffe")) == ([early.id], [])
    for word in ("narwhal", "ibex"):  # each is on a later line of its text
        assert [hit["id"].partition(":")[2] for hit in teammate.recall(word)] == ["1"]
    assert "Every server shares it." in teammate.mem("show", late.id)
    assert [reason["session"] for reason in teammate.json("why", "cache.py:3")] == [late.id]
    user.mem("sync")
    assert user.found("otters") == [theirs.id]
    assert_healthy(user)
    assert_healthy(teammate)


def test_the_old_warm_worker_may_still_be_running(user, embedding_model):
    charged = user.remember(
        "Orders were charged twice", "The card processor resends payments; duplicates are now ignored."
    )
    user.mem("reindex", MB_SEMANTIC_MODEL=embedding_model)
    user.chat().start()
    until(lambda: "worker is warm" in user.mem("doctor"))
    user.upgrade()
    assert user.has_worker()

    assert "resends" in user.chat().ask("Why were orders charged twice?")
    later = user.remember("Sign-in emails land in spam", "The sender domain lacked a DKIM record.").end()
    assert_healthy(user)
    assert "DKIM" in user.saved_text()
    assert not user.has_worker()
    load_model(user)
    until(lambda: "resends payments" in user.chat().ask(NEAR))
    assert user.found("customers get billed two times") == [charged.id]
    assert user.found("junk mail folder")[:1] == [later.id]
