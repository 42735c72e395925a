"""The harness's two short cuts, the copied repository and the fork server, change nothing that a test can see."""

import shutil

from harness import Repo, all_files


def test_a_copied_repository_is_like_one_where_init_ran(repo):
    def contents():
        files = all_files(repo.root, repo.home)
        # These hold times, or the ids of commits, which depend on the time.
        timed = ("objects", "refs", "logs", "index", "index.sqlite", "index.json", "bank-origin-v1")
        machine = (".clones-v1", ".identities-v1", ".lock")  # these hold an inode, or a commit's id
        return {
            path: data
            for path, data in files.items()
            if not set(path.relative_to(repo.root.parent).parts) & {*timed, *machine}
        }

    copied = contents()
    assert repo.git("diff-files") == ""
    shutil.rmtree(repo.root)
    Repo.create(repo.root.parent).init()
    assert contents() == copied


def test_a_forked_command_answers_like_a_new_process(repo):
    repo.remember("Feed the walrus in Đà Nẵng", when=1_700_000_000)
    for arguments in (["log", "--json"], ["recall", "walrus"], ["show", "nothing"], ["recal"], ["--version"]):
        forked, real = (
            repo.run("git", "mem", *arguments, code=None),
            repo.run("git-mem", *arguments, code=None),
        )
        assert (forked.returncode, forked.stdout, forked.stderr) == (
            real.returncode,
            real.stdout,
            real.stderr,
        )
