"""Linking many commits at once, which takes short cuts that linking a few does not."""

import random
import time

from harness import code

from gitmem.adapters.git.ancestry import Ancestry
from gitmem.adapters.git.history import History
from gitmem.base.workspace import Worktree


def history_of(repo):
    return History(Worktree(".", repo.root, repo.root / ".git"))


def imported(branch, when, files, message="Change", parents=""):
    """One commit, as `git fast-import` reads it."""
    head = f"commit refs/heads/{branch}\ncommitter Dev <dev@example.invalid> {when:.0f} +0000\n"
    changes = (f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    return f"{head}data {len(message)}\n{message}\n{parents}{''.join(changes)}"


def test_no_link_is_lost_among_commits_that_concern_no_chat(repo):
    repo.commit({"old.py": code("old")})
    start = time.time() - 5000

    def chat(word):
        made = repo.chat(when=start).user(f"Write the {word} code")
        made.call("Write", file_path=str(repo.root / f"{word}.py"), content=code(word)).result()
        return made.reply("Done.")

    changes = {
        "plain": {"plain.py": code("plain")},
        "renamed": {"new_name.py": code("renamed").replace("(", "(\n")},
        "moved": {"old.py": code("old") + code("moved")},
        "late": {"old.py": code("old") + code("moved") + code("late")},
    }
    stream = imported("main", start + 60, {}, parents="from refs/heads/main^0\n")
    for step, (word, files) in enumerate(changes.items(), 1):
        when = start + step * 100
        stream += "".join(imported("main", when, {"noise.py": code(f"n{step}x{each}")}) for each in range(60))
        stream += imported("main", when, files, message=f"Add {word}\n\n#\n--- no patch")
    repo.git("fast-import", "--quiet", stdin=stream)
    repo.git("reset", "-q", "--hard")
    for words in (["plain", "renamed", "moved"], ["late"]):
        chats = {word: chat(word) for word in words}
        repo.mem("import", repo.home / "transcripts")
        for word, each in chats.items():
            assert repo.json("show", each.id)["commits"] == [repo.git("rev-parse", f":/^Add {word}").strip()]


def test_ancestry_agrees_with_git_on_merges_with_wrong_dates(repo):
    rng, stream = random.Random(1), ""
    for number in range(40):
        parents = rng.sample(range(number), min(number, rng.choice([1, 1, 2])))
        named = zip(("from", "merge"), parents, strict=False)
        rows = "".join(f"{kind} refs/heads/b{parent}\n" for kind, parent in named)
        stream += imported(f"b{number}", 10**9 + rng.randrange(10**6), {}, parents=rows)
    repo.git("fast-import", "--quiet", stdin=stream)
    names = repo.git("rev-parse", *(f"b{number}" for number in range(40))).split()
    ancestry = Ancestry(history_of(repo), names[:35])
    for tip in names * 2:
        asked = rng.sample(names, 3)
        assert ancestry.among(asked, tip) == set(repo.git("rev-list", tip).split()).intersection(asked)


def test_only_the_commit_that_lacks_a_file_is_left_unread(repo):
    names = [repo.commit({f"{word}.py": code(word)}) for word in ("one", "two", "three", "four")]
    blob = repo.git("rev-parse", "HEAD:three.py").strip()
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    (repo.root / "three.py").unlink()  # git would read it instead
    read = [(each.id, each.whole, bool(each.files)) for each in history_of(repo).read(names, ())]
    assert sorted(read) == sorted((name, name != names[2], name != names[2]) for name in names)
