"""Starting git, and reading the diffs that it and the clients print."""

import difflib
import os
import random

import pytest

from gitmem.adapters.git.patches import read_patch
from gitmem.adapters.git.process import GitProcess
from gitmem.base.errors import GitError
from gitmem.base.records import FileChange


@pytest.fixture
def folder(plain, monkeypatch):
    for name, value in plain.env.items():
        monkeypatch.setenv(name, value)
    return str(plain.root)


def test_input_and_output_larger_than_a_pipe_pass_whole(folder):
    names = [b"no-such-%d" % number for number in range(9000)]
    process = GitProcess(folder, "diff-tree", "--stdin", stdin=b"".join(name + b"\n" for name in names))
    assert [line.removesuffix(b"\n") for line in process.lines()] == names
    long_line = b"x" * 300_000 + b"\n"
    assert list(GitProcess(folder, "stripspace", stdin=long_line).lines()) == [long_line]


def test_a_failure_is_quoted_even_if_git_never_read_its_input(folder):
    before = os.listdir("/dev/fd")
    with pytest.raises(GitError, match=r"git cat-file failed: .*no-such-object"):
        GitProcess(folder, "cat-file", "-p", "no-such-object", stdin=b"x" * 300_000).output()
    assert os.listdir("/dev/fd") == before


def test_a_command_that_hangs_is_ended(folder, tmp_path):
    os.mkfifo(tmp_path / "never-written")
    process = GitProcess(folder, "hash-object", str(tmp_path / "never-written"))
    with pytest.raises(GitError, match="took over"):
        process.output(seconds=0.01)
    assert process.exit_code < 0


def test_a_hooks_variables_count_only_for_the_current_folder(folder, monkeypatch):
    monkeypatch.setenv("GIT_DIR", "/no/such/repository")
    assert GitProcess(folder, "rev-parse", "--git-dir").output() == b".git\n"
    with pytest.raises(GitError, match="/no/such/repository"):
        GitProcess(None, "rev-parse", "--git-dir").output()


def test_any_unified_diff_gives_its_lines():
    chance = random.Random(11)
    words = ["", "a", "-- b", "++ c", "@@ d", "\\ e", "f\x0cg", "diff --git h i"]
    for _ in range(200):
        old, new = (chance.choices(words, k=chance.randrange(9)) for _ in range(2))
        rows = list(difflib.unified_diff(old, new, n=chance.randrange(3), lineterm=""))
        added = tuple(row[1:] for row in rows[2:] if row.startswith("+"))
        removed = tuple(row[1:] for row in rows[2:] if row.startswith("-"))
        for patch in ("\n".join(rows) + "\n", "\n".join(rows[2:]), "\r\n".join(rows) + "\r\n"):
            assert read_patch("x", patch) == FileChange("x", added, removed), patch


def test_a_diff_that_was_cut_short_still_names_its_file():
    assert read_patch("x", "@@ -1,9 +1,9 @@\n-a\n+b\n") == FileChange("x")
