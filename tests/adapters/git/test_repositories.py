"""The main job, from a chat to `why` and the next chat, in repositories of every shape."""

import shutil

import pytest
from harness import code
from repository_kinds import KINDS, repository_of

QUESTION = "How do we cache the product pages in Redis?"


def submodule(repo, *_):
    outer = repo.at(repo.root.with_name("outer"))
    repo.git("init", "-q", outer.root)
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", repo.root, "lib")
    outer.commit(message="Add the library")
    return repo.at(outer.root / "lib")


def with_a_submodule(repo, *_):
    return repo.at(submodule(repo).root.parent)


def unborn(repo, *_):
    repo.git("init", "-q", repo.root.with_name("new"))
    return repo.at(repo.root.with_name("new"))


def bare(repo, *_):
    repo.git("clone", "-q", "--bare", repo.root, "../shop.git")
    repo.git("-C", "../shop.git", "worktree", "add", "-q", "../tree", "main")
    return repo.at(repo.root.with_name("tree"))


def separate_git_folder(repo, *_):
    repo.git("clone", "-q", "--separate-git-dir=../elsewhere", repo.root, "../tree")
    return repo.at(repo.root.with_name("tree"))


def relative_worktree(repo, request):
    repo.env["PATH"] = f"{request.getfixturevalue('new_git')}:{repo.env['PATH']}"
    return repo.worktree("side", "--relative-paths")


def awkward_path(repo, *_):
    repo.git("clone", "-q", repo.root, root := repo.root.parent / "Jane O'Neil (é)" / 'the "$shop" [*]')
    return repo.at(root)


def behind_a_symlink(repo, *_):
    (link := repo.root.with_name("link")).symlink_to(repo.root)
    return repo.at(link)


SHAPES = (
    submodule,
    with_a_submodule,
    unborn,
    bare,
    separate_git_folder,
    relative_worktree,
    awkward_path,
    behind_a_symlink,
)


def main_job(repo):
    path = "src/the 'cache' é.py"
    chat = repo.build(
        "Cache the product pages in Redis", path, code("redis"), "They expire after ten minutes."
    )
    assert chat.bullets[0].endswith(f"files: {path} · ok · +6/-0")
    assert "ten minutes" in repo.chat().start() and "ten minutes" in repo.chat().ask(QUESTION)
    repo.commit(message="Add the cache")
    chat.end()
    repo.mem("flush")
    assert [(hit["session"], hit["fate"]) for hit in repo.json("why", f"{path}:1")] == [(chat.id, "present")]
    assert repo.found("redis") == [chat.id] and "ten minutes" in repo.saved_text() and repo.is_clean()
    assert repo.json("status")["failures"] == [] and "fail " not in repo.mem("doctor")
    repo.git("fsck", "--strict")
    return chat


@pytest.mark.parametrize("shape", [*KINDS[2:], *SHAPES], ids=lambda shape: getattr(shape, "__name__", shape))
def test_the_main_job(shape, request, make_repo):
    repo = repository_of(shape, request, make_repo) if shape in KINDS else shape(make_repo(), request)
    repo.mem("init", "--agent", "none")
    main_job(repo)


@pytest.mark.parametrize("shape", [bare, submodule, separate_git_folder], ids=lambda shape: shape.__name__)
def test_every_worktree_sees_a_hand_edit_in_the_first(shape, plain):
    repo = shape(plain).init()
    side = repo.worktree("side")
    chat = repo.remember("Feed the walrus fish")
    chat.hand_edit("walrus ", "")
    assert side.found("fish") == [chat.id] and side.found("walrus") == []


@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_clone(repo, how):
    side = repo.worktree("side")
    earlier = side.remember("Feed the walrus")
    repo.mem("flush")
    other = repo.at(how(repo.root, repo.root.with_name("other")))
    other.git("worktree", "repair" if how is shutil.move else "list")
    before = earlier.text
    chat = main_job(other)
    assert other.found("walrus") == [earlier.id] and earlier.text == before
    assert side.found("redis") == ([chat.id] if how is shutil.move else [])
