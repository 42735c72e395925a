"""Which lines and commits are credited to a turn's shell commands."""

import json
import random
import time
from contextlib import contextmanager

import pytest
from harness import code, until

from gitmem.adapters.clients.events import ToolCall, ToolResult
from gitmem.base.text import checksum
from gitmem.features.capture.cleaning import RepositoryPaths
from gitmem.features.capture.shell_runs import Run
from gitmem.features.capture.shown_writes import shown_writes
from gitmem.stores.links.line_hashes import hash_lines
from gitmem.stores.links.work import ordered_lines
from gitmem.stores.sessions.session import Session


def last_entry(chat, turn=-1):
    first = (chat.repo.state / f"store/sessions/{chat.id}.md").read_text().split("\n")[0]
    return [*json.loads(first.removeprefix("<!-- gitmem ").removesuffix(" -->"))["turns"].values()][turn]


def assert_credited(chat, added, removed=None, turn=-1):
    """Check the last turn's lines, which are given as the text for each file."""
    for side, texts in (("added", added), ("removed", removed or {})):
        stored = {file: lines[side] for file, lines in last_entry(chat, turn)["files"].items() if lines[side]}
        hashes = {path: sorted(hash_lines(text.splitlines())) for path, text in texts.items()}
        assert stored == {checksum(path): [f"{line:08x}" for line in hashes[path]] for path in texts}


def append(word, path):
    return f"cat >> {path} <<'END'\n{code(word)}END\n"


def generate(word, path):
    """A command whose text does not show the lines that it writes."""
    return f"seq 0 5 | sed 's/.*/{word}_step_& = run_{word}(&)/' >> {path}\n"


@contextmanager
def running(chat, command):
    """A slow command, during which others work."""
    time.sleep(0.03)
    call = chat.call("Bash", command=command).call_id
    yield
    time.sleep(0.002)
    chat.call_id = call
    chat.result("Done")
    time.sleep(0.03)


def begin(chat):
    chat.ask("Go on")
    return chat.user("Go on")


def test_earlier_uncommitted_lines_are_not_the_turns_even_if_it_commits_them(repo):
    repo.commit({"a.py": code("old")})
    repo.write({"a.py": code("old") + code("human"), "notes.py": code("notes")})
    chat = begin(repo.chat()).shell("git stash -qu && python3 -V && git stash pop -q").stop()
    assert chat.bullets[-1].endswith("files: (none) · ok · +0/-0")
    begin(chat).shell("mv notes.py moved.py").stop()
    assert checksum("moved.py") not in last_entry(chat)["files"]
    begin(chat).shell(append("first", "a.py") + "git add . && git commit -qm One").shell(
        append("second", "a.py") + "git commit -qa --amend --no-edit"
    ).shell(append("third", "a.py")).edit("a.py", code("old"), "").stop()
    assert_credited(chat, {"a.py": code("first") + code("second") + code("third")}, {"a.py": code("old")})
    assert last_entry(chat)["commits"] == repo.git("rev-parse", "HEAD@{1}", "HEAD").split()
    assert chat.bullets[-1].endswith("+18/-6")


def test_what_git_brings_in_is_not_the_turns(repo):
    repo.commit({"a.py": code("old")})
    repo.git("switch", "-qc", "topic")
    repo.commit({"a.py": code("old") + code("topic")})
    repo.git("switch", "-q", "main")
    repo.write({"a.py": code("old") + code("stashed")})
    repo.git("stash", "-q")
    chat = repo.chat()
    for bring in (
        "git stash pop -q",
        "git merge -q --squash topic",
        "git checkout topic -- a.py",
        "git show topic:a.py > a.py",
        "git diff main..topic | git apply",
        "git merge -q topic && git reset -q --hard && git reset -q HEAD~",
        "git cherry-pick topic",
        "git switch -q topic && git revert --no-edit HEAD",
    ):
        begin(chat).shell(f"python3 -V && {bring} && {generate('own', 'a.py')}").stop()
        assert_credited(chat, {"a.py": code("own")})
        assert last_entry(chat)["commits"] == []
        repo.git("reset", "-q", "--hard")


@pytest.mark.parametrize(
    ("start", "end", "is_known"),
    [
        ("git merge topic", "git commit -qa --no-edit", True),
        ("git pull --no-rebase --squash . topic", "git commit -qam Squash", True),
        ("git switch topic; git merge --squash main", "git commit -qam Squash", True),
        ("git rebase topic", "true", True),
        ("git rebase topic", "git commit -qam Resolve; git rebase --continue", False),
    ],
)
def test_resolving_a_conflict_takes_the_lines_of_neither_side(repo, start, end, is_known):
    repo.commit({"a.py": code("old")})
    repo.git("switch", "-qc", "topic")
    repo.commit({"a.py": code("old") + code("topic"), "b.py": code("more")})
    repo.git("switch", "-q", "main")
    repo.commit({"a.py": code("old") + code("main")})
    chat = begin(repo.chat()).shell(f"python3 -V; {start}")
    chat.shell("sed -i '/^[<=>]/d' a.py; " + generate("own", "a.py")).shell(end).stop()
    assert_credited(chat, {"a.py": code("own")} if is_known else {})


def test_a_line_that_repeats_private_words_leaves_no_fingerprint(repo):
    chat = repo.chat().turn("Call it <private>walrus_step_0</private>")
    begin(chat).shell(generate("walrus", "a.py")).stop()
    assert_credited(chat, {"a.py": code("walrus").partition("\n")[2]})


@pytest.mark.parametrize("reflog", ["true", "false"])
def test_a_quiet_commit_on_a_branch_that_the_turn_leaves_again(repo, reflog):
    repo.git("config", "core.logAllRefUpdates", reflog)
    if reflog == "false":
        (repo.root / ".git/logs/HEAD").unlink()
    commit = "git add a.py && git commit -qm Work && git switch -q main"
    chat = begin(repo.chat()).shell(f"git switch -qc topic && {append('own', 'a.py')}{commit}").stop()
    assert_credited(chat, {"a.py": code("own")})
    assert last_entry(chat)["commits"] == repo.git("rev-parse", "topic").split()


def test_what_others_change_between_a_turns_commands_is_not_the_turns(repo):
    repo.commit({"a.py": code("old"), "c.py": code("old")})
    chat = begin(repo.chat()).shell(generate("first", "a.py"))
    begin(repo.chat()).shell(generate("neighbour", "a.py")).stop()
    repo.commit({"b.py": code("human")})
    repo.write({"c.py": code("person")})
    chat.shell(generate("second", "a.py") + generate("third", "b.py") + append("fourth", "c.py")).stop()
    assert_credited(
        chat, {"a.py": code("first") + code("second"), "b.py": code("third"), "c.py": code("fourth")}
    )
    assert last_entry(chat)["commits"] == []


@pytest.mark.parametrize(
    ("command", "writes"),
    [
        *((reads, False) for reads in ("uv run pytest -q > /tmp/log", "npm test | tail", "sed -n 1,9p src/a.py")),
        *((other, False) for other in ("sed -i s/x/y/ b.py", "rm *.pyc", "find . -name a.py", "git mv b c")),
        *((names, True) for names in ("sed -Ei s/x/y/ src/*.py", "git -C . mv src lib", "ls > $f", "cp -r ../x/. .")),
        *((any_file, True) for any_file in ("npm test -- -u", "ruff check --fix", "./gen", "git apply x", "find . -delete")),
    ],
)  # fmt: skip
def test_which_commands_may_write_a_file(command, writes):
    assert bool(run_of(command).writers_of("src/a.py")) == writes


def test_what_others_write_while_a_command_runs_is_not_the_turns(repo):
    chat, stopped, busy = (begin(repo.chat()) for _ in range(3))
    with running(chat, "pytest"):
        repo.write({"human.py": code("human")})
    with running(chat, "make generate"):
        stopped.write("a.py", code("stopped")).stop()
        busy.write("b.py", code("busy")).shell(generate("command", "c.py"))
        repo.write({"a.py": code("stopped") + code("own")})
    assert_credited(chat.stop(), {"a.py": code("own")})
    assert "edited: a.py\n" in chat.text


def test_two_chats_commands_in_one_file_get_only_what_they_spell_out(repo):
    one, two = begin(repo.chat()), begin(repo.chat())
    one.shell(generate("one", "a.py") + append("shown", "a.py"))
    two.shell(generate("two", "a.py"))
    one.shell(generate("more", "a.py"))
    two.shell(generate("last", "a.py"))
    assert_credited(two.stop(), {})
    one.shell(generate("end", "a.py"))
    assert_credited(one.stop(), {"a.py": code("shown")})


def test_a_turn_without_a_stop_keeps_its_lines_and_takes_no_later_ones(repo):
    repo.commit({"a.py": code("old")})
    chat = begin(repo.chat()).shell(generate("first", "a.py"))
    begin(chat).shell(generate("second", "a.py") + "git commit -qam Work").stop()
    assert_credited(chat, {"a.py": code("first")}, turn=0)
    assert_credited(chat, {"a.py": code("second")})


def test_renaming_a_file_takes_none_of_its_uncommitted_lines(repo):
    repo.commit({"a.py": code("old")})
    repo.write({"a.py": code("old") + code("human")})
    chat = begin(repo.chat()).shell("git mv a.py b.py").stop()
    assert_credited(chat, {"b.py": code("old")}, {"a.py": code("old")})


def test_where_git_status_is_slow_the_baseline_is_taken_in_the_background(repo):
    (repo.state / "slow-status").write_text(".")
    repo.write({"a.py": code("human")})
    chat, folder = begin(repo.chat()), repo.state / "baselines-v1"
    until(lambda: any("a.py" in path.read_text() for path in folder.glob("[0-9]*")))
    assert_credited(chat.shell(generate("own", "a.py")).stop(), {"a.py": code("own")})


def test_forget_leaves_in_baselines_only_what_the_worktree_holds(repo):
    chat = begin(repo.chat()).write("walrus.py", code("walrus")).write("a.py", code("secret")).stop()
    traces = [chat.id, "walrus", *map(str, hash_lines(code("secret").splitlines()))]
    (repo.root / "walrus.py").unlink()
    repo.write({"a.py": code("human")})
    folder = repo.state / "baselines-v1"

    def kept():
        return [trace for trace in traces if any(trace in path.read_text() for path in folder.iterdir())]

    assert kept() == traces and {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o600}
    repo.mem("forget", "--yes", "--id", chat.id)
    assert kept() == []
    (old := folder / "1700000000000000").write_text("{}")
    repo.mem("flush")
    assert not old.exists()


def test_a_baseline_holds_no_text_and_changes_nothing_of_gits(repo):
    repo.write({"a.py": code("walrus")})
    before = (repo.root / ".git/index").read_bytes(), repo.git("count-objects")
    repo.chat().ask("Hello", env={"MB_EPHEMERAL": "1"})
    assert not (repo.state / "baselines-v1").exists()
    repo.chat().ask("Hello")
    assert (repo.state / "baselines-v1").exists() and repo.places_holding("walrus") == []
    assert before == ((repo.root / ".git/index").read_bytes(), repo.git("count-objects"))


def test_an_import_takes_heredocs_and_quiet_commits(repo):
    chat = repo.chat().user("Go on").shell(append("failed", "b.py") + "false")
    chat.shell(append("own", "a.py") + "git add a.py && git commit -qm 'Add the steps'").reply("Done.")
    repo.commit(message="Something else")
    repo.mem("import", chat.transcript)
    assert_credited(chat, {"a.py": code("own")})
    assert last_entry(chat)["commits"] == repo.git("rev-parse", "HEAD~").split()


def run_of(script):
    return Run(ToolResult(ToolCall("", "Bash", {}, 1, "/shop", command=script), 2, False, "ok", ""))


def shown(script):
    places = RepositoryPaths([])
    places.start_folder = "/shop"
    return {change.path: list(change.added) for change, _ in shown_writes([run_of(script)], places)}


@pytest.mark.parametrize(
    ("script", "written"),
    [
        ("cat > a <<'E'\nit's $x\n\n> b\nE\nls", {"a": ["it's $x", "", "> b"]}),
        ('cat <<-E >"d/a b"\r\n\tx \\$1\r\n\t$y\r\n\tE\r\n', {"d/a b": ["\tx $1"]}),
        ("(cd d && cat <<E | sudo tee -a a b >/dev/null\nx\nE\n); echo y>c", {"d/a": ["x"], "d/b": ["x"], "c": ["y"]}),
        (r"printf 'x\ny\n' > a; echo z >> a; echo 1 > b; printf '%s\n' 2 3 > b", {"a": list("xyz"), "b": list("23")}),
        ("apply_patch <<'E'\n*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\nE", {"a": ["x"]}),
        ("""bash -lc 'echo x > /shop/a' 2> log""", {"a": ["x"]}),
        ("echo x > a; rm a; echo x > /tmp/b; echo x > $f; test -e c || echo x > c; cd $d; echo x > e", {}),
        ("python3 - <<E > a\nprint(1)\nE\ngrep 'echo x > b' c # echo x > d", {}),
        ("""git commit -m "$(cat <<'E'\nSay "no"\necho x > a\nE\n)" """, {}),
    ],
)  # fmt: skip
def test_what_a_command_shows_of_its_writes(script, written):
    assert shown(script) == written


def test_any_script_gives_only_files_of_the_repository():
    pieces = [
        "cat",
        "echo x",
        " ",
        " > ",
        "a",
        "../b",
        "<<E",
        "\nE\n",
        "\n",
        "'",
        '"',
        "\\",
        *"();|&$",
        "cd ",
    ]
    rng = random.Random(1)
    found = {path for _ in range(3000) for path in shown("".join(rng.choices(pieces, k=12)))}
    assert found and not any(path.startswith(("/", "../")) or "\0" in path for path in found)


def test_a_formatter_does_not_take_uncommitted_lines(repo):
    wide = "".join(f"total_{number} = add_up('first {number}', second_value)\n" for number in range(6))
    author = repo.build("Add them up", "a.py", wide)
    repo.write({"b.py": wide.replace("total", "human").replace("add_up", "count")})
    chat = begin(repo.chat()).shell("""sed -i "s/'/\\"/g" a.py b.py""").stop()
    assert "edited: a.py, b.py" in chat.text
    assert_credited(chat, {"a.py": repo.read("a.py")}, {"a.py": wide})
    repo.commit()
    assert repo.json("why", "a.py:2")[0]["session"] == author.id


def as_the_first_release_stored_it(chat, without):
    path = chat.repo.state / f"store/sessions/{chat.id}.md"
    session = Session.decode(chat.id, path.read_text())
    del session.ledger["old_turns"]
    for entry in session.ledger["turns"].values():
        kept = {file: lines for file, lines in entry["files"].items() if file not in map(checksum, without)}
        entry["files"] = {
            file: {key: lines[key] for key in lines if key != "prints"} for file, lines in kept.items()
        }
        entry["commits"] = []
    path.write_text(session.encode())
    (chat.repo.state / "backfilled").unlink(missing_ok=True)
    return path


@pytest.mark.parametrize("command", ["flush", "import"])
def test_an_old_session_gains_evidence_once_and_keeps_its_text(repo, command):
    chat = repo.chat().user("Hide the quagga").shell(append("hidden", "hidden.py")).reply("Done.").stop()
    chat.user("Write the walrus").write("a.py", code("tool")).shell("seq -f 'generated_line_%g' 3 >> a.py")
    chat.shell(append("own", "b.py") + "git add b.py && git commit -qm Work").reply("Done.").stop()
    live = last_entry(chat)
    chat.hand_edit("quagga", "<private>quagga</private>")
    chat.hand_edit("walrus", "seal")
    repo.mem("flush")
    text, path = chat.text, as_the_first_release_stored_it(chat, without=["b.py", "hidden.py"])
    arguments = [command, chat.transcript][: 1 + (command == "import")]
    repo.mem(*arguments)
    stored = path.read_text()
    assert_credited(chat, {name: repo.read(name) for name in ("a.py", "b.py")})
    assert last_entry(chat)["commits"] == live["commits"] != []
    assert len(ordered_lines(last_entry(chat)["files"][checksum("a.py")])[0]) == 9
    assert chat.text == text and checksum("hidden.py") not in stored
    assert repo.json("why", "b.py:2")[0]["session"] == chat.id
    repo.mem(*arguments)
    assert path.read_text() == stored
