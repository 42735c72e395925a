"""One contract, for both engines, on every kind of repository that each is chosen for."""

import pytest
from repository_kinds import KINDS, repository_of

from gitmem.adapters.git.cli_engine import CliEngine, LastChange
from gitmem.adapters.git.discovery import find_workspace
from gitmem.adapters.git.engine import EngineChoice, open_engine
from gitmem.base.errors import GitError
from gitmem.base.records import FileChange

REF = "refs/gitmem/local"


@pytest.fixture(params=[*KINDS, "plain by CLI"])
def subject(request, make_repo, monkeypatch):
    repo = repository_of(request.param, request, make_repo)
    for name, value in repo.env.items():
        monkeypatch.setenv(name, value)
    worktree = find_workspace(repo.root).worktree
    return repo, CliEngine(worktree, "test") if request.param == "plain by CLI" else open_engine(worktree)


def test_snapshots(subject):
    repo, engine = subject
    repo.write({"src/staged.py": "x\n"})
    repo.git("add", "src/staged.py")
    assert engine.resolve(REF) is None
    first = engine.write_snapshot(REF, None, [("version", b"1\n"), ("sessions/é a.md", b"a\r\n\0")])
    second = engine.write_snapshot(REF, first, [("sessions/b.md", b""), ("version", b"2\n")])
    assert engine.resolve(REF) == second == repo.git("rev-list", REF).strip()
    assert dict(engine.read_files(second)) == {
        "version": b"2\n",
        "sessions/é a.md": b"a\r\n\0",
        "sessions/b.md": b"",
    }
    assert dict(engine.read_files(second, "version")) == {"version": b"2\n"}
    assert list(engine.read_files(second, "sessions/none.md")) == []
    for outdated in (first, None):
        with pytest.raises(GitError):
            engine.write_snapshot(REF, outdated, [("version", b"3\n")])
    assert engine.resolve(REF) == second and repo.git("status", "--porcelain") == "A  src/staged.py\n"


def test_diffs(subject):
    repo, engine = subject
    repo.write({"src/a.py": "one\r\n-- three\r\n@@ four", "src/[n]é w.py": "new\n", "src/bin": b"\0\1"})
    (repo.root / "README.md").unlink()
    assert engine.diff_against_head("src/a.py") == FileChange("src/a.py", ("-- three", "@@ four"), ("two",))
    assert engine.diff_against_head("src/[n]é w.py").added == ("new",)
    assert engine.diff_against_head("README.md").removed == ("# Shop",)
    assert engine.diff_against_head("src/bin") == FileChange("src/bin")


def test_a_filtered_file_is_compared_as_git_stores_it(subject):
    repo, engine = subject
    repo.git("config", "filter.upper.clean", "tr a-z A-Z")
    repo.commit({".gitattributes": "*.up filter=upper\n", "src/x.up": "one\n"})
    repo.write({"src/x.up": "one\ntwo\n"})
    many = ["src/x.up", *(f"src/{number}.py" for number in range(9))]
    chosen = EngineChoice(engine.worktree).for_diffs(many)
    assert chosen["src/0.py"].name == open_engine(engine.worktree).name
    assert chosen["src/x.up"].diff_against_head("src/x.up") == FileChange("src/x.up", ("TWO",))


def test_an_unborn_branch(subject):
    repo, engine = subject
    repo.git("checkout", "-q", "--orphan", "unborn")
    assert engine.resolve("HEAD") is None and engine.diff_against_head("src/a.py").added == ("one", "two")
    assert engine.last_changes({"src/a.py"}, 0) == {}


def test_last_changes(subject):
    repo, engine = subject
    start = 4_000_000_000

    def commit(second, files):
        repo.env["GIT_COMMITTER_DATE"] = f"@{start + second} +0000"
        return LastChange(start + second, repo.commit(files), False)

    repo.git("config", "log.follow", "true")
    commit(1, {"src/old.py": "1", "src/gone.py": "1"})
    odd = commit(2, {"src/[n]é w.py": "1", "src/a.py": "2"})
    repo.git("checkout", "-q", "-b", "topic")
    topic = commit(3, {"src/a.py": "3"})
    repo.git("checkout", "-q", "-")
    repo.git("rm", "-q", "src/gone.py")
    removal = commit(4, {"src/other.py": "1"})
    repo.git("merge", "-q", "--no-commit", "topic")
    merge = commit(5, {"src/in-merge.py": "1"})
    expected = {"src/[n]é w.py": odd, "src/a.py": topic, "src/gone.py": removal, "src/in-merge.py": merge}
    assert engine.last_changes({*expected, "src/old.py", "src", "src/a.py/x", "none"}, start + 2) == expected
    assert engine.last_changes({"src/a.py"}, 0) == {"src/a.py": topic}
    assert engine.last_changes({"README.md"}, 0)["README.md"].cut_off is False
    assert engine.last_changes(set(), 0) == {}


@pytest.mark.parametrize("linked", [False, True])
def test_last_changes_in_a_shallow_clone(plain, linked):
    edge, newest = plain.commit({"a": "1"}), plain.commit({"b": "1"})
    plain.git("clone", "-q", "--depth=2", plain.root.as_uri(), "../shallow")
    clone = plain.at(plain.root.parent / "shallow")
    worktree = find_workspace((clone.worktree("side") if linked else clone).root).worktree
    for engine in (open_engine(worktree), CliEngine(worktree, "test")):
        found = engine.last_changes({"README.md", "b"}, 0)
        assert {path: change[1:] for path, change in found.items()} == {
            "README.md": (edge, True),
            "b": (newest, False),
        }


@pytest.mark.parametrize("kind", KINDS)
def test_the_main_job_works_and_doctor_names_the_engine(kind, request, make_repo):
    repo = repository_of(kind, request, make_repo).init()
    chat = repo.chat().user("Walrus care").shell("echo three >> src/a.py").stop().end()
    repo.mem("flush")
    assert chat.bullets[0].endswith("files: src/a.py · ok · +1/-0") and repo.found("walrus") == [chat.id]
    assert "Walrus care" in repo.saved_text()
    expected = "pygit2" if kind in ("plain", "linked worktree") else f"git CLI ({kind})"
    assert f"engine: {expected};" in repo.mem("doctor")
