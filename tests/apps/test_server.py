"""The server answers hooks as they would have answered themselves, and only ever saves time."""

import os
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import code, until
from servers import children_of, run_hook, served, server_ids, start_server

QUESTION = "Why did we add retries to the payment webhook?"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


@pytest.fixture
def shop(repo):
    reply = "It retries, because the provider drops calls."
    repo.remember("Add retries to the payment webhook", reply, when=time.time() - 3.5 * 86400)
    repo.mem("flush")
    return repo


def ask(repo, **env):
    return served(repo.chat(), "UserPromptSubmit", env, prompt=QUESTION)


def is_running(repo, server):
    return server in server_ids(repo.home)


def test_a_chat_goes_the_same_way_with_and_without_it(shop):
    shop.pin("project", "Answer briefly")
    alone = [shop.chat().start(), shop.chat().ask(QUESTION)]
    start_server(shop)
    chat = shop.chat()
    assert served(chat, "SessionStart", source="startup") == alone[0] and "Answer briefly" in alone[0]
    assert ask(shop) == alone[1] and "provider drops calls" in alone[1]
    chat.user("Add the cart").write("cart.py", code("cart")).reply("Added.")
    served(chat, "Stop", prompt_id=chat.prompt_id)
    assert len(chat.bullets) == 1
    chat.user("Change it by shell").shell("for n in 1 2 3 4 5 6 7; do echo x > $n.txt; done").reply("Done.")
    served(chat, "Stop", prompt_id=chat.prompt_id)
    served(chat, "SessionEnd")
    shop.mem("flush")
    assert "7.txt" in shop.saved_text() and shop.json("status")["failures"] == []


def test_the_next_hook_and_the_next_command_see_a_turn_that_is_indexed_after_its_stop(shop):
    start_server(shop)
    for animal in ("walruses", "quaggas", "okapis"):
        chat = (
            shop.chat().user(f"Feed the {animal}").reply(f"The {animal} get herring, because they like it.")
        )
        served(chat, "Stop", prompt_id=chat.prompt_id)
        assert len(chat.bullets) == 1 and shop.found(animal) == [chat.id]
    assert "okapis" in served(shop.chat(), "SessionStart", source="startup")


@pytest.mark.real_processes
@pytest.mark.parametrize(
    "arguments",
    [
        ("webhook",),
        ("--json", "wébhook"),
        ("zebra",),
        ("--expand", "nothing"),
        ("-k", "0"),
        ("--full", "retries"),
    ],
)
def test_recall_says_the_same_through_it(shop, arguments):
    alone = shop.run("git", "mem", "recall", *arguments, code=None)
    start_server(shop)
    relayed = shop.run("git", "mem", "recall", *arguments, code=None, PYTHONPROFILEIMPORTTIME="1")
    errors = "".join(line for line in relayed.stderr.splitlines(True) if not line.startswith("import time"))
    assert (relayed.returncode, relayed.stdout, errors) == (alone.returncode, alone.stdout, alone.stderr)
    assert "gitmem.apps.hooks.relay" in relayed.stderr and "gitmem.apps.cli" not in relayed.stderr


CHANGES = {
    "a setting": (lambda repo: repo.git("config", "gitmem.sessionCheatsheet", "off"), "How to use"),
    "a new included file": (
        lambda repo: (repo.home / "extra.inc").write_text("[gitmem]\nsessionCheatsheet = off\n"), "How to use",
    ),
    "commits": (lambda repo: [repo.commit({"a.py": str(n)}) for n in range(6)], "commits behind"),
    "an edit in the bank": (lambda repo: repo.write({".memory-bank/lessons.md": "x\n" * 200}), "is stale"),
    "a new note": (lambda repo: repo.write({".memory-bank/notes/a.md": "x\n" * 200}), "is stale"),
}  # fmt: skip


@pytest.mark.parametrize("change", CHANGES)
def test_it_asks_git_again_only_when_the_answer_may_have_changed(shop, change):
    (spy := shop.home / "spy").mkdir()
    (spy / "git").write_text(
        f"#!/bin/sh\necho \"$*\" >> '{spy}/calls'\nexec '{shutil.which('git')}' \"$@\"\n"
    )
    (spy / "git").chmod(0o755)
    shop.git("config", "--global", "include.path", "extra.inc")
    start_server(shop)
    chat = shop.chat()

    def start():
        (spy / "calls").write_text("")
        return served(chat, "SessionStart", {"PATH": f"{spy}:{shop.env['PATH']}"}, source="startup")

    until(lambda: start() and not (spy / "calls").read_text())
    make, sign = CHANGES[change]
    before = sign in start()
    make(shop)
    assert (sign in start()) != before


def test_an_answer_is_given_once(shop):
    start_server(shop)
    chat = shop.chat()
    assert "provider" in served(chat, "UserPromptSubmit", prompt=QUESTION)
    assert served(chat, "UserPromptSubmit", prompt=QUESTION) == ""


def test_each_call_brings_its_own_settings(shop):
    start_server(shop)
    assert ask(shop, MB_MEMORY_USE="off") == "" and "provider" in ask(shop)
    shop.git("config", "gitmem.memoryUse", "false")
    assert ask(shop) == "" and "provider" in ask(shop, MB_MEMORY_USE="on")
    secret = shop.chat().user("Plan the walrus party").reply("Planned.")
    served(secret, "Stop", {"MB_SESSION_CAPTURE": "off"})
    shop.mem("flush")
    assert shop.places_holding("walrus") == []


def test_the_settings_of_the_chat_that_started_it_reach_no_other(shop):
    del shop.env["MB_SERVER"]
    shop.chat().start(env={"MB_MEMORY_USE": "off"})
    until(lambda: "server: running" in shop.mem("doctor"))
    assert "provider" in ask(shop)


@pytest.mark.parametrize("way", ["variable", "config"])
def test_a_setting_turns_it_off(shop, way):
    shop.env["MB_SERVER"] = "off"
    if way == "config":
        del shop.env["MB_SERVER"]
        shop.mem("config", "set", "server", "off")
    assert "provider" in shop.chat().ask(QUESTION)
    assert "server: off" in shop.mem("doctor") and list(shop.home.rglob("server-v1/*.lock")) == []


def test_a_clone_that_turned_it_off_does_its_own_work_beside_one_that_uses_it(shop, make_repo):
    start_server(make_repo(name="other").init())
    del shop.env["MB_SERVER"]
    shop.mem("config", "set", "server", "off")
    answer, loaded = run_hook(shop, "UserPromptSubmit", shop.chat().payload("x", prompt=QUESTION))
    assert "provider" in answer and "gitmem.apps.hooks.serving" in loaded


def test_clones_share_one_server_until_the_last_is_done(shop, make_repo):
    zoo = make_repo(name="zoo").init()
    zoo.remember("Feed the walruses", "They get herring at noon.")
    server = start_server(shop)
    assert start_server(zoo) == server
    assert "herring" in served(zoo.chat(), "SessionStart", source="startup") and ask(zoo) == ""
    assert "provider" in ask(shop)
    shop.mem("flush")
    assert is_running(shop, server)
    zoo.mem("flush")
    assert not is_running(shop, server) and children_of(shop, server) == []


@pytest.mark.parametrize("command", [("uninstall", "--yes"), ("init", "--agent", "none", "--no-import")])
def test_it_leaves_when_the_install_changes(shop, command):
    server = start_server(shop)
    shop.mem(*command)
    assert not is_running(shop, server)


def test_it_leaves_when_its_home_is_deleted(shop):
    server = start_server(shop)
    shop.run("rm", "-r", shop.home / ".local/share/gitmem/server-v1")
    until(lambda: shop.run("ps", "-o", "stat=", "-p", server, code=None).stdout.strip()[:1] in ("", "Z"))


def test_a_killed_server_costs_no_answer_and_is_replaced(shop):
    os.killpg(first := start_server(shop), signal.SIGKILL)
    until(lambda: not is_running(shop, first))
    assert "provider" in shop.chat().ask(QUESTION)
    until(lambda: "server: running" in shop.mem("doctor"))
    assert "provider" in ask(shop) and not is_running(shop, first)


def test_its_children_leave_when_it_is_killed_alone(shop):
    os.kill(server := start_server(shop), signal.SIGKILL)
    until(lambda: not is_running(shop, server))  # they all hold the lock


def test_a_killed_responder_is_replaced(shop):
    server = start_server(shop)
    until(lambda: children_of(shop, server))
    for responder in children_of(shop, server):
        os.kill(responder, signal.SIGKILL)
    until(lambda: not children_of(shop, server))
    assert "provider" in ask(shop)


def test_a_stuck_server_costs_no_turn_and_doubles_none_when_it_wakes(shop):
    os.killpg(server := start_server(shop), signal.SIGSTOP)
    chat = shop.chat()
    assert "provider" in chat.ask(QUESTION)
    assert len(chat.turn("Feed the walruses").bullets) == 1
    assert "warn server: it does not answer" in shop.mem("doctor")
    os.killpg(server, signal.SIGCONT)
    until(lambda: "server: running" in shop.mem("doctor"))
    assert served(chat, "UserPromptSubmit", prompt=QUESTION) == "" and len(chat.bullets) == 1


def test_flush_ends_a_stuck_server(shop):
    os.killpg(server := start_server(shop), signal.SIGSTOP)
    shop.mem("flush")
    assert not is_running(shop, server)


@contextmanager
def held_up_stop(chat):
    """Fire a Stop whose first git command waits until the block ends, and give the responder's id."""
    repo, folder = chat.repo, chat.repo.home / "slow"
    folder.mkdir()
    (folder / "git").write_text(f"""#!/bin/sh
if mkdir '{folder}/first' 2>/dev/null; then
    echo $PPID > '{folder}/draft' && mv '{folder}/draft' '{folder}/parent'
    until [ -e '{folder}/go' ]; do sleep 0.05; done
fi
exec '{shutil.which("git")}' "$@"
""")
    (folder / "git").chmod(0o755)
    with ThreadPoolExecutor() as threads:
        hook = threads.submit(
            run_hook, repo, "Stop", chat.payload("Stop"), PATH=f"{folder}:{repo.env['PATH']}"
        )
        try:
            until((folder / "parent").exists)
            yield int((folder / "parent").read_text())
        finally:
            (folder / "go").touch()
        hook.result()


def test_one_clones_slow_work_delays_no_other(shop, make_repo):
    zoo = make_repo(name="zoo").init()
    server, chat = start_server(shop), zoo.chat().user("Feed the walruses").reply("Fed.")
    del zoo.env["MB_SERVER"]
    with held_up_stop(chat) as responder:
        assert responder in children_of(shop, server)
        assert "provider" in ask(shop) and chat.files == []
    assert len(chat.bullets) == 1


def test_the_hook_finishes_the_work_of_a_responder_that_is_killed(shop):
    start_server(shop)
    with held_up_stop(chat := shop.chat().user("Feed the walruses").reply("Fed.")) as responder:
        os.kill(responder, signal.SIGKILL)
        until(lambda: chat.files)
    assert len(chat.bullets) == 1


def test_a_data_home_that_is_named_from_the_current_folder(shop):
    shop.env["GITMEM_HOME"] = os.path.relpath(shop.home / ".local/share/gitmem", shop.root)
    start_server(shop)
    assert "provider" in ask(shop)


def test_a_home_too_long_for_a_sockets_address(shop):
    shop.home = shop.home.rename(shop.home.with_name("a long name é " * 9))
    shop.env["HOME"] = str(shop.home)
    start_server(shop)
    assert "provider" in ask(shop)
    modes = {path.stat().st_mode & 0o777 for path in shop.home.rglob("server-v1/*") if path.is_socket()}
    assert modes == {0o600}


@linux_only
def test_it_keeps_no_key_of_the_chat_that_started_it(shop):
    del shop.env["MB_SERVER"]
    shop.chat().start(env={"ANTHROPIC_API_KEY": "not-for-the-server"})
    until(lambda: server_ids(shop.home))
    (server,) = server_ids(shop.home)
    variables = Path(f"/proc/{server}/environ").read_text()
    assert "HOME=" in variables and "not-for-the-server" not in variables
