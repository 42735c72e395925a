"""Commands that keep failing, and what gets past them."""

import json
import random

import pytest
from error_samples import MISTAKES, RECKLESS, UNFINISHED
from harness import context_of

from gitmem.base.shell import steps
from gitmem.stores.index.actions.errors import key_line
from gitmem.stores.index.actions.failures import Failure, Run, hidden_error

NO_TARGET = "make: *** No rule to make target 'test'.  Stop."
USAGE = "\nUsage: tool [flags]\n" + "  --flag   does a thing\n" * 30


def stumble(repo, wrong="make test", error=NO_TARGET, right="make check", **options):
    return repo.chat().user("Run the tests").ran(wrong, error).ran(right).reply("Done.").stop(**options)


def fails(chat, command="make test", error=NO_TARGET, **options):
    fields = {"error": f"Exit code 2\n{error}"}
    return chat.after("Bash", "PostToolUseFailure", fields, command=command, **options)


def listed(repo):
    return [(each["command"], each["worked"], each["chats"]) for each in repo.json("pitfalls")]


def imported(repo, *chats):
    """Read chats, each given as its commands and their errors, without a hook for each."""
    for number, commands in enumerate(chats):
        chat = repo.chat(when=1_790_000_000 + number * 3600).user("Work")
        for command in commands:
            chat.ran(*command) if isinstance(command, tuple) else chat.ran(command)
        chat.reply("Done.")
    repo.mem("import", repo.home / "transcripts")
    return repo


def test_one_chat_teaches_the_way_past_and_two_make_a_pitfall(repo):
    first = stumble(repo)
    assert "No pitfalls" in repo.mem("pitfalls") and "# Pitfalls" not in repo.chat().start()
    chat = repo.chat()
    assert "What worked: `make check`" in (note := fails(chat)) and first.id[:8] in note
    assert fails(chat) == fails(first) == fails(repo.chat(), "make lint", "make: lint: 3 problems") == ""
    stumble(repo, "cd /somewhere && make test 2>&1", right="make check | tail -5")
    assert listed(repo) == [("make test", "make check", 2)]
    repo.pin("Feed the quagga")
    for told in (repo.chat().start(), context_of(chat.fire("SubagentStart", agent_id="a1"))):
        assert all(text in told for text in ("`make test`", "No rule to make", "`make check`", "quagga"))
    assert chat.fire("SubagentStart", {"MB_SUBAGENT_MEMORY": "off"}, agent_id="a2") == {}
    off = {"MB_PITFALLS": "off"}
    assert "# Pitfalls" not in repo.chat().start(env=off) and fails(repo.chat(), env=off) == ""
    hit = repo.recall("no rule to make target")[0]
    assert hit["kind"] == "pitfall" and "Worked: make check" in repo.mem("show", hit["id"])


KEPT = [
    ("wrap bun test", f"error: unrecognized subcommand 'bun'{USAGE}", "bun test"),
    ("mypy .", "zsh: command not found: mypy", "uv run mypy ."),
    ("npm test", "npm error code ENOENT\nnpm error enoent Could not read package.json", "cd web && npm test"),
    ("git add app/[id].tsx", "zsh: no matches found: app/[id].tsx", "git add 'app/[id].tsx'"),
    ("sed -r 1p a", "sed: illegal option -- r", "sed -E 1p a"),
    ("just spec", "error: Justfile does not contain recipe `spec`", "cargo nextest run"),
    (
        "tox",
        "a/b.py:1: in <module>\nE   ModuleNotFoundError: No module named 'app'\n1 error",
        "PYTHONPATH=. tox",
    ),
]
DROPPED = [
    (
        "bun run test",
        "core:test: (pass) parse > throws for an unknown flag\ncore:test: (fail) parse > sums",
        "bun run lint",
    ),
    ("cd src && go mod tidy", "bash: line 1: cd: src: No such file or directory", "go mod tidy"),
    ("cd src && go mod tidy", "(eval):cd:1: no such file or directory: src", "go mod tidy"),
    ("go test ./...", "unknown command x\n--- FAIL: TestCart\nFAIL", "go test ./cart"),
    ("pytest", "FAILED tests/test_a.py::test_b - assert 1 == 2\n1 failed, 3 passed", "pytest -k cart"),
    ("ruff check .", "a.py:1:8: F401 `os` imported but unused\nFound 1 error.", "ruff check --fix ."),
    ("tsc", "a.ts(1,2): error TS2307: Cannot find module './b'", "tsc --noCheck"),
    ("cargo build", "error[E0425]: cannot find value `x`\nerror: could not compile `a`", "cargo build -p b"),
    ("jest", "Tests: 2 failed, 5 passed", "jest cart"),
    ("make ci", "make: *** [ci] Error 1", "make ci-fast"),
    ("gh pr view 1", 'Post "https://example.invalid": EOF', "gh pr view 1 --json title"),
    ("git rebase main", "CONFLICT (content): Merge conflict in a.py", "git rebase --abort"),
    ("cat a.py", "cat: a.py: No such file or directory", "cat src/a.py"),
    ("./flaky.sh", "error: the server said no", "./flaky.sh"),
    ("./deploy.sh", "error: no such host entry", "git status"),
    ("hub api orders/7", "hub: Not Found (HTTP 404)", "hub api orders/8"),
    ("yq '.a[' x.yml", "error: cannot parse the query at line 1, column 4", "yq '.a[0]' x.yml"),
    ("ssh shop 'ps | grep -m 12 cart'", "Welcome to Debian 12", "ssh shop 'ps | grep web'"),
    ("podman exec web ls /srv", "ls: cannot access '/srv': No such file", "podman exec web ls /opt"),
    ("zig run a.zig", "zsh: command not found: zig", "git add a.zig"),
    (f"ruby -e 'one {'word ' * 50}'", "error: cannot load such file", f"ruby -e 'two {'word ' * 50}'"),
]


def test_what_is_a_pitfall_and_what_is_not(repo):
    chats = [[(wrong, error), "ls", right] for wrong, error, right in KEPT + DROPPED]
    assert sorted(listed(imported(repo, *chats, *chats))) == sorted(
        (wrong, right, 2) for wrong, _, right in KEPT
    )
    assert repo.chat().start().count("> pitfall.") == 3


def test_the_errors_of_common_tools(repo):
    samples = [(wrong, error, right) for wrong, error, right, *_ in UNFINISHED + RECKLESS + MISTAKES]
    chats = [[(wrong, error), right] for wrong, error, right in samples]
    found = {each["command"]: each for each in imported(repo, *chats, *chats).json("pitfalls")}
    assert {wrong: each["worked"] for wrong, each in found.items()} == {
        wrong: right for wrong, _, right, _ in MISTAKES
    }
    assert [wrong for wrong, _, _, words in MISTAKES if words not in found[wrong]["error"]] == []


def test_a_fix_that_adds_an_option_holds_until_the_bare_command_works(repo):
    wrong, error, right = "cargo run", "error: could not determine which binary to run", "cargo run --bin api"
    assert listed(imported(repo, *[[(wrong, error), right]] * 2, ["cargo run --bin cli"])) == [
        (wrong, right, 2)
    ]
    repo.chat().user("Again").ran(wrong).stop()
    assert listed(repo) == []


def test_an_added_option_is_not_credited_with_what_an_edit_did(repo):
    error = "error: cannot parse the price list"
    repo.chat().user("Seed").ran("./seed", error).write("seed", "fixed").ran("./seed -v").stop()
    assert fails(repo.chat(), "./seed", error) == ""


def test_a_pitfall_goes_once_it_is_no_longer_true(repo):
    wrong, error, right = KEPT[0]
    chats = [[(wrong, error), right], [("make test", NO_TARGET), "make check"]] * 2
    assert (
        len(listed(imported(repo, *chats, [f"{wrong} | tail", "wrap cargo bun", "make test || true"]))) == 2
    )
    repo.chat().user("Again").ran(f"{wrong} cart").stop()
    assert listed(repo) == [("make test", "make check", 2)]
    repo.chat().user("Again").ran("make check", NO_TARGET.replace("test", "check")).stop()
    assert listed(repo) == [] and fails(repo.chat()) == ""


def test_a_failure_that_a_pipe_hides_counts(repo):
    for _ in range(2):
        chat = repo.chat().user("Test").call("Bash", command="make test 2>&1 | tail -5").result(NO_TARGET)
        chat.stop().user("Use make check").ran("make check").stop()
    assert listed(repo) == [("make test", "make check", 2)]
    shown = {"tool_response": {"stdout": NO_TARGET}}
    assert "make check" in repo.chat().after("Bash", fields=shown, command="make test | tail")
    assert repo.chat().after("Bash", fields=shown, command="cat build.log | tail") == ""


def test_each_client_is_told_the_way_past_coloured_output(repo):
    plain = 'yarn run v1.22.22\nerror Command "unit" not found.'
    coloured = plain.replace("error", "\x1b[31merror\x1b[39m").replace("\n", "\r\n")
    stumble(repo, "yarn unit", plain, "yarn test:unit")
    for client, event, fields in (
        ("claude", "PostToolUseFailure", {"tool_name": "Bash", "error": f"Exit code 1\n{coloured}"}),
        ("codex", "PostToolUse", {"tool_name": "Bash", "tool_response": coloured}),
        ("gemini", "AfterTool", {"tool_response": {"llmContent": f"Output: {coloured}\nExit Code: 1"}}),
    ):
        payload = json.dumps(repo.chat().payload(event, tool_input={"command": "yarn unit"}, **fields))
        assert "`yarn test:unit`" in repo.run("git-mem", "hook", client, event, stdin=payload).stdout


def test_at_the_error_nobody_is_told_to_leave_out_the_option_that_it_refuses(repo):
    wrong = ("gh pr diff 7 --stat", "unknown flag: --stat")
    imported(repo, *[[wrong, "gh pr diff 7"]] * 2)
    assert fails(repo.chat(), *wrong) == "" and "--stat" in repo.chat().start()


def test_a_like_command_in_another_folder_prepares_nothing(repo):
    wrong = ("bun run docs", 'error: Script not found "docs"')
    imported(repo, [wrong, "bun run docs:clean", "bun run docs"])
    assert fails(repo.chat(), *wrong) == ""


def test_a_command_that_prepares_is_told_at_the_error_only(repo):
    error = "psql: error: connection refused"
    imported(repo, *[[("./migrate", error), "docker compose up -d", "./migrate"]] * 2)
    assert listed(repo) == [] and "worked after `docker compose up -d`" in fails(
        repo.chat(), "./migrate", error
    )


@pytest.mark.parametrize("how", [("--id", "ID"), ("no rule to make target",)])
def test_forget_erases_a_pitfall_for_good(repo, how):
    chats = [stumble(repo), stumble(repo)]
    name = repo.json("pitfalls")[0]["id"]
    assert name in repo.mem("forget", *(word.replace("ID", name) for word in how), "--yes")
    repo.mem("import", repo.home / "transcripts")
    assert repo.places_holding("No rule to make", objects=False) == [] and "Run the tests" in chats[0].text
    stumble(repo), stumble(repo)
    assert listed(repo) == [] and fails(repo.chat()) == ""


def test_withheld_commands_teach_nothing(repo):
    stumble(repo)
    stumble(repo, env={"MB_MEMORY_GENERATE": "off"}), stumble(repo, env={"MB_EPHEMERAL": "1"})
    assert listed(repo) == []
    chat = stumble(repo, "API_TOKEN=hunter2hunter2 make test")
    assert listed(repo) and "hunter2" not in repo.mem("pitfalls") + repo.chat().start()
    line = next(line for line in chat.text.splitlines() if "No rule" in line)
    chat.hand_edit(line, f"<private>{line}</private>")
    assert listed(repo) == []


def test_steps():
    found = steps(
        'cd web && CI=1 npm test -- "a && b" 2>&1 >log | tail -3; git commit -m "$(cat <<E\nx | y\nE\n)"'
    )
    assert [(step.setting, step.program, step.is_checked) for step in found] == [
        ("cd web && CI=1", "npm", False), ("cd web &&", "tail", False), ("cd web &&", "git", True),
    ]  # fmt: skip
    assert found[0].words == ["npm", "test", "--", '"a && b"']


def test_any_command_and_output_can_be_read():
    chance = random.Random(0)
    pieces = [
        "cd",
        "a",
        "-x",
        "A=1",
        "'",
        '"',
        "\\",
        "|",
        "&&",
        ";",
        "<<",
        ">",
        "2>&1",
        "$(",
        ")",
        "\n",
        " ",
        "…",
    ]
    pieces += ["unknown command", "{", "}", "` → ", ": ", "exit 1", "error", "\t"]
    for _ in range(3000):
        command, output = ("".join(chance.choices(pieces, k=chance.randrange(12))) for _ in range(2))
        assert all(step.words and all(step.words) for step in steps(command))
        assert key_line(output) in " ".join(output.split())
        assert " ".join(output.split()).startswith(hidden_error(command, output))
        run = Run(f"`{command}` → exit 1: {output}")
        if failure := Failure.of(run.steps, run.error):
            assert failure.is_repeated_by(failure.step)
