"""The kinds of repository that gitmem must work in."""

KINDS = ("plain", "linked worktree", "SHA-256", "reftable", "split index", "sparse checkout", "partial clone")


def repository_of(kind, request, make_repo):
    if kind == "reftable":
        repo = make_repo("--ref-format=reftable", path=request.getfixturevalue("new_git"))
    elif kind == "SHA-256":
        repo = make_repo("--object-format=sha256")
    else:
        repo = make_repo()
    repo.commit({"src/a.py": "one\ntwo\n", "docs/far.md": "far\n"})
    if kind == "split index":
        repo.git("update-index", "--split-index")
    elif kind == "sparse checkout":
        repo.git("sparse-checkout", "set", "--sparse-index", "src", ".memory-bank")
    elif kind == "partial clone":
        repo.git("config", "uploadpack.allowFilter", "true")
        repo.git("clone", "-q", "--filter=blob:none", repo.root.as_uri(), "../partial")
        return repo.at(repo.root.parent / "partial")
    return repo.worktree("side") if kind == "linked worktree" else repo
