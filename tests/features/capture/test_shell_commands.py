"""What a turn's shell commands do to its record."""

import pytest

from gitmem.adapters.clients.events import ToolCall
from gitmem.features.capture.forget_requests import erases_memory, is_forget_command, runs_forget

RUNS = [
    "git mem forget walrus --yes",
    "cd 'a b' && X=1 git -C . mem forget 'the walrus' --yes | tail",
    "echo y | .venv/bin/git-mem forget walrus",
    """bash -lc "git mem forget 'walrus' --yes" """,
    "cat <<EOF\nit's\nEOF\ngit mem \\\n forget walrus",
    "for id in a b; do git mem forget --id $id --yes; done",
]
MENTIONS = [
    'grep -rn "git mem forget" docs/',
    "git commit -m 'Explain it; git mem forget erases'",
    "echo run git mem forget later",
    "cat > a.md <<'EOF'\ngit mem forget walrus\nEOF",
    """git commit -m "$(cat <<'EOF'\nSay "no"\ngit mem forget x\nEOF\n)" """,
    "ls # then git mem forget x",
    "git mem forget --help",
    "git mem recall forget",
    """sh -c 'grep "git mem forget" a.md'""",
]


@pytest.mark.parametrize("script", RUNS + MENTIONS)
def test_running_forget_is_told_from_mentioning_it(script):
    assert runs_forget(script) == is_forget_command(f"!{script}") == (script in RUNS)


def test_only_gitmems_own_skill_and_tool_forget():
    assert is_forget_command("/forget x") and not is_forget_command("/forget-password gives a 404")
    tools = ("mcp__gitmem__memory_delete", "memory_delete", "mcp__notes__memory_delete")
    assert [erases_memory(ToolCall("", tool, {}, 0, "")) for tool in tools] == [True, True, False]


def test_a_turn_that_erases_nothing_is_kept(repo):
    chat = repo.chat().user("Document our retention policy").shell('grep -rn "git mem forget" README.md')
    chat.shell("git mem forget --id nothing --yes").reply("It is ninety days.").stop()
    assert "retention" in chat.text and "ninety" in chat.text


def test_big_files_are_listed_without_their_lines_when_deleted_or_cut_down(repo):
    repo.commit(dict.fromkeys(("gone.csv", "cut.csv"), ("x" * 999 + "\n") * 1100) | {"small.py": "a\n"})
    chat = repo.chat().user("Clean up").shell("rm gone.csv small.py; echo x > cut.csv").stop()
    assert "edited: cut.csv, gone.csv, small.py" in chat.text and chat.bullets[0].endswith("+0/-1")


def test_a_turn_reads_its_smallest_files_up_to_a_limit(repo):
    repo.commit({"seed": ("x" * 6999 + "\n") * 100})
    chat = (
        repo.chat()
        .user("Generate")
        .shell("for n in 1 2 3 4 5; do cp seed $n.csv; done; echo a > z.py")
        .stop()
    )
    assert "5.csv, z.py" in chat.text and chat.bullets[0].endswith("+201/-0")
