"""A hook exits 0 on anything, says nothing it should not, and stays light."""

import json
import shutil
import subprocess
import sys

import pytest

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
BAD_INPUT = ("", "{", "[]", "{}", '{"session_id": 7, "cwd": [], "prompt": null}', "[" * 100_000,
             '{"session_id": "../../x", "transcript_path": "/", "prompt": "\\ud83d\\u0000"}')  # fmt: skip


@pytest.mark.parametrize("event", EVENTS)
def test_bad_input_is_logged_not_raised(repo, event):
    for stdin in BAD_INPUT:
        done = repo.run("git-mem", "hook", "claude", event, stdin=stdin)
        assert done.stderr == "" and (done.stdout == "" or json.loads(done.stdout))
    assert f"hook claude {event} failed" in repo.mem("doctor")
    assert "this week" in repo.mem("status") and repo.is_clean()


def test_bad_arguments_and_places(repo):
    for arguments in ([], ["claude"], ["--what"], ["nobody", "Stop"], ["claude", "Unheard", "--flag"]):
        for folder in (repo.root, repo.home):
            assert repo.run("git-mem", "hook", *arguments, stdin="{}", cwd=folder).stdout == ""


def test_a_store_that_cannot_be_written(repo):
    shutil.rmtree(repo.state)
    repo.state.write_text("in the way")
    chat = repo.chat()
    assert chat.start() == chat.ask("Anything about walruses?") == ""
    chat.turn("Anything").end()
    assert "fail store" in repo.mem("doctor", code=1)
    repo.state.unlink()


def test_stdin_held_open(repo):
    chat = repo.chat().user("Walrus care")
    command = ["git-mem", "hook", "claude", "Stop"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=repo.root, env=repo.env) as hook:
        hook.stdin.write(json.dumps(chat.payload("Stop")).encode())
        hook.stdin.flush()
        assert hook.wait(60) == 0
    assert len(chat.bullets) == 1


def test_the_locale_does_not_matter(repo):
    env = {"PYTHONIOENCODING": "cp1252", "LANG": "C"}
    repo.chat().turn("Đà Nẵng 修复 🎉", env=env)
    assert "Đà Nẵng 修复 🎉" in repo.chat().start(env=env) and "Đà Nẵng 修复 🎉" in repo.mem("log", **env)


def test_the_project_folder_wins_over_the_agents_cd_and_an_inherited_git_dir(repo, make_repo):
    other = make_repo(name="other").init()
    chat = repo.chat().turn("Walrus care", cwd=str(other.root), env={"GIT_DIR": str(other.root / ".git")})
    assert repo.found("walrus") == [chat.id] and other.found("walrus") == []


def test_a_global_setting_switches_no_clone_on(plain):
    plain.git("config", "--global", "gitmem.enabled", "true")
    plain.remember("Walrus care")
    assert not plain.state.exists()


@pytest.mark.parametrize(("event", "changed"), [*((event, 6) for event in EVENTS), ("Stop", 1)])
def test_what_each_hook_imports(repo, event, changed):
    repo.remember("Add retries to the payment webhook")
    repo.mem("flush")
    chat = repo.chat().user("Edit by shell").shell(f"for n in $(seq {changed}); do echo x > $n.txt; done")
    payload = json.dumps(chat.payload(event, prompt="payment webhook retries"))
    traced = repo.run(
        sys.executable, "-X", "importtime", "-m", "gitmem", "hook", "claude", event, stdin=payload
    )
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in traced.stderr.splitlines()[1:]}
    outside = {name for name in loaded - sys.stdlib_module_names if not name.startswith("_")}
    for_diffs = {"pygit2", "unidiff"} if changed > 5 else {"unidiff"}
    allowed = for_diffs if event in ("Stop", "SessionEnd") else set()
    assert outside - {"sitecustomize", "usercustomize", "org"} == {"gitmem"} | allowed


def test_session_end_saves_through_a_worker_that_flush_outwaits(repo):
    for number in range(4):
        repo.remember(f"Task {number}").end()
    repo.mem("flush")
    running = repo.run("ps", "-eo", "args", "-ww").stdout
    assert f"--worker {repo.root}" not in running
    assert repo.saved_text().count('User: "Task') == 4
    assert repo.json("status")["queued"] == repo.json("status")["open_chats"] == 0


def test_a_failed_job_is_kept_shown_and_retried(repo):
    blocker = "refs/gitmem/local/in-the-way"
    repo.git("update-ref", blocker, "HEAD")
    repo.remember("Walrus care").end(env={"ANTHROPIC_API_KEY": "not-for-the-queue"})
    repo.refusal("flush")
    assert "waits for a retry" in repo.mem("doctor") and repo.places_holding("not-for-the-queue") == []
    repo.git("update-ref", "-d", blocker)
    repo.mem("flush")
    assert "Walrus care" in repo.saved_text()
