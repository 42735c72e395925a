"""`git mem drift`. In a bank written here, each line that ends in `!check` must be found, and no other."""

import hashlib
import json
import os
import re
import time

import pytest

BANK = ".memory-bank"
NAMES = [
    "path", "staleness", "script_coverage", "dependency", "cross_file", "index_sync", "command", "frontmatter",
    "research_experiments", "terminology", "uncommitted", "active_plans", "plan_status", "plan_vs_git",
    "supersedes", "progress_chain",
]  # fmt: skip
KEY = "ghp_" + "a1B2c3D4e5" * 4
PROJECT = {
    "src/shop/cart.py": "",
    "docs/a b.md": "",
    "scripts/build.sh": "",
    ".gitignore": "dist/\n",
    "pyproject.toml": '[project]\nrequires-python = ">=3.11,<3.14"\n',
    "web/package.json": '{"scripts": {"test:unit": "x"}}',
    "Makefile": "CC := gcc\nlint check: deps\n\techo a: b\nimage-%:\n",
}
MARKED = {
    "status.md": """\
# Статус
Python 3.12 !dependency
Tests: 41 bats green
See notes/gone.md. !path
See notes/fine.md, `.memory-bank/notes/fine.md`, plans/YYYY-MM-DD_topic.md and https://example.invalid/?p=notes/x.md
[design](../docs/gone.md#top) and `src/shop/cart.py` !path
[a](../docs/a%20b.md) [b](<docs/a b.md> "title") [c](#top) [d](mailto:a@example.invalid) [e](../../wiki) `[f](g.md)`
The total is in `src/shop/total.py:12` !path
`shop/cart.py` `src/shop/` `src/*.py` `src/<name>.py` `origin/main` `release/1.2` `Node.js` `dist/app.js` `.memory-bank/session/` `/etc/x.conf`
Everything under `legacy/` !path
Removed `src/old.py`
<!-- for example
notes/example.md -->
<private>notes/walrus.md
`walrus/b.py` is uncommitted</private> and `src/after.py` !path
Two files are uncommitted !uncommitted
`bash scripts/build.sh`, `bash scripts/mb-drift.sh`, `npm run test:unit`, `make lint`, `make image-web`; make sure of it
bash scripts/deploy.sh !script_coverage
Then npm run e2e. !command
```sh
cat notes/example.md && make check
make CC !command
```
<!-- mb-active-plans -->
- [a](plans/open.md)
- [b](plans/odd.md) !active_plans
- [c](plans/done/shipped.md) !active_plans
<!-- /mb-active-plans -->
""",
    "roadmap.md": """\
## Этап 1 !terminology
## Этапы и Фаза
| a | Спринт 2 | !terminology
<!-- mb-active-plans -->
- [a](plans/open.md)
<!-- /mb-active-plans -->
""",
    "checklist.md": f"""\
- ⬜ Retries in `src/retry.py`
- [ ] Write reports/q1.md
- ⬜ Follow plans/gone.md !path
- ✅ Add `src/tax.py` !path
- [x] 40 bats green !cross_file
- Правки не закоммичены !uncommitted
- `keys/{KEY}.txt` !path
""",
    "backlog.md": "- Create `src/export.py`\n- Speed up `src/import.py` !path\n",
    "progress.md": "## 2025-01-01\n- 7 bats green by `make old`\n\n## 2025-01-02\n- 41 bats green [SUPERSEDED: soon] !supersedes\n",
    "research.md": "| H-001 | a | ✅ Confirmed |\n| H-002 | b | Refuted | !research_experiments\n| H-003 | not confirmed | Open |\n",
    "experiments/EXP-001.md": "",
    "lessons.md": """\
- [SUPERSEDED: 2025-01-02 -> notes/fine.md#any heading] [SUPERSEDED: 2024-02-29 -> src/shop/cart.py]
- [SUPERSEDED: 2025-02-30 -> notes/fine.md] !supersedes
- [SUPERSEDED: 2025-01-02 notes/fine.md] !supersedes
- [SUPERSEDED: 2025-01-02 -> notes/fine.md !supersedes
- [SUPERSEDED: 2025-01-02 -> notes/gone.md] !supersedes
- [SUPERSEDED: 2025-01-02 -> notes] !supersedes
- [SUPERSEDED: 2025-01-02 -> ../../home/.gitconfig] !supersedes
- [SUPERSEDED: 2025-01-02 -> outside/.gitconfig] !supersedes
- Write `[SUPERSEDED: YYYY-MM-DD -> <path>]` <private>[SUPERSEDED: 2025-01-02 -> walrus.md]</private>
~~~
[SUPERSEDED: date -> path]
~~~
""",
    "notes/fine.md": "---\n# a comment\ntags: [a]\n---\n\n# Fine\n\n---\n",
    "notes/plain.md": "# No header\n\n---\nRun `make ship` !command\n",
    "notes/unclosed.md": "--- !frontmatter\ntags: [a]\n",
    "notes/footer.md": "--- !frontmatter\ntags: [a]\n\n# Title\nDate: today\n\n- text\n\n---\n*Footer*\n",
    "plans/open.md": '---\nstatus: "in_progress" # since Monday\n---\n',
    "plans/odd.md": "---\ntype: feature\nstatus: nearly !plan_status\n---\n",
    "plans/done/shipped.md": "---\nstatus: shipped\n---\n## Этап 1\n",
}
FORMS = {
    "clean": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.rstrip("\n").replace("\n", "\r\n"),
}


def in_bank(files):
    return {f"{BANK}/{name}": text for name, text in files.items()}


def drift(repo, *flags, **options):
    return repo.run("git", "mem", "drift", *flags, **{"code": None} | options)


def places(done):
    found = re.findall(rf"(?m)^\[drift:(\w+)\] {BANK}/(\S+):(\d+): .+; .+", done.stderr)
    assert (
        done.returncode == bool(found) and f"drift_warnings={len({row[0] for row in found})}\n" in done.stdout
    ), done
    return sorted((check, name, int(line)) for check, name, line in found)


def commit_at(repo, when, files):
    repo.env["GIT_COMMITTER_DATE"] = when
    return repo.commit(files)


def days_ago(days):
    return f"@{int(time.time()) - days * 86400} +0000"


@pytest.mark.parametrize("form", FORMS)
def test_every_marked_line_is_found_and_no_other(plain, form):
    plain.write(
        PROJECT
        | in_bank({name: FORMS[form](re.sub(r"(?m) !\w+$", "", text)) for name, text in MARKED.items()})
    )
    (plain.root / "outside").symlink_to(plain.home)
    plain.commit()
    done = drift(plain, cwd=plain.root / "src/shop")
    assert places(done) == sorted(
        (mark[1], name, number)
        for name, text in MARKED.items()
        for number, line in enumerate(text.split("\n"), 1)
        if (mark := re.search(r" !(\w+)$", line))
    )
    assert re.findall(r"drift_check_(\w+)=", done.stdout) == NAMES
    assert "walrus" not in done.stderr and KEY not in done.stderr
    assert plain.is_clean() and not plain.state.exists()


def test_no_bank_then_a_new_one(plain):
    assert drift(plain, code=1).stdout == "drift_check_bank=warn\ndrift_warnings=1\n"
    plain.mem("init", "--agent", "none", "--no-import")
    plain.write({"pyproject.toml": PROJECT["pyproject.toml"]})
    plain.write(
        in_bank({"status.md": plain.read(f"{BANK}/status.md") + "Python 3.11, tested on Python 3.13\n"})
    )
    plain.git("checkout", "-q", "--orphan", "unborn")
    lines = [f"drift_check_{name}=ok" for name in NAMES]
    assert drift(plain, code=0).stdout.splitlines() == [*lines, "drift_warnings=0"]
    assert "MB_NO_MEMORY" in plain.refusal("drift", MB_NO_MEMORY="1")


def test_a_chat_about_the_marker_is_no_drift_but_a_hand_edit_is(repo):
    chat = repo.chat().turn("Is [SUPERSEDED: 2025-13-01 -> x.md] right?", "No:\n[SUPERSEDED: date -> path]")
    assert chat.text.count("[SUPERSEDED") == 2 and places(drift(repo)) == []
    chat.hand_edit("+0/-0", "+0/-0 [SUPERSEDED: soon]")
    chat.file.write_text(
        chat.text
        + "\n## Summary\n- Explained [SUPERSEDED: date -> path]\n- [SUPERSEDED: 2025-01-02 -> x.md]\n"
    )
    lines = chat.text.splitlines()
    bullet = next(number for number, line in enumerate(lines, 1) if "soon" in line)
    assert places(drift(repo)) == [
        ("supersedes", f"session/{chat.file.name}", line) for line in (bullet, len(lines))
    ]


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_staleness_goes_by_commits(make_repo, object_format):
    repo = make_repo(f"--object-format={object_format}")
    commit_at(
        repo, days_ago(31), in_bank(dict.fromkeys(("status.md", "checklist.md", "progress.md"), "old\n"))
    )
    commit_at(repo, days_ago(29), in_bank({"checklist.md": "newer\n"}))
    os.utime(repo.root / BANK / "checklist.md", (1, 1))
    repo.write(in_bank({"progress.md": "edited\n", "roadmap.md": "untracked\n"}))
    assert places(drift(repo)) == [("staleness", "status.md", 1)]


def test_an_ignored_bank_goes_by_file_times(plain):
    plain.write({".gitignore": f"{BANK}/\n"} | in_bank({"status.md": "", "checklist.md": ""}))
    os.utime(plain.root / BANK / "status.md", (1, 1))
    assert places(drift(plain)) == [("staleness", "status.md", 1)]


def test_plans_overtaken_by_commits_in_full_shallow_sparse_and_partial_clones(plain):
    plan = "---\nstatus: {}\n---\n`src/before.py` `src/unmade.py`\n`src/same_day.py`\n`src/after.py`\n"
    commit_at(plain, "2025-03-01T08:00:00Z", {"src/before.py": "1"})
    plans = {"2025-03-01_a.md": "queued", "2025-03-01_b.md": "done", "2025-03-06_c.md": "in_progress"}
    commit_at(
        plain,
        "2025-03-01T09:00:00Z",
        {f"{BANK}/plans/{name}": plan.format(status) for name, status in plans.items()},
    )
    commit_at(plain, "2025-03-01T10:00:00Z", {"src/same_day.py": "1"})
    shipped = commit_at(plain, "2025-03-05T10:00:00Z", {"src/after.py": "1"})
    commit_at(plain, days_ago(0), in_bank({"status.md": "See `src/after.py`\n"}))
    expected = [("plan_vs_git", "plans/2025-03-01_a.md", line) for line in (5, 6)]
    done = drift(plain)
    assert places(done) == expected and f"src/after.py changed in {shipped[:8]} on 2025-03-05" in done.stderr

    def clone(name, flag):
        plain.git("clone", "-q", flag, plain.root.as_uri(), f"../{name}")
        return plain.at(plain.root.parent / name)

    plain.git("config", "uploadpack.allowFilter", "true")
    assert places(drift(clone("shallow", "--depth=1"))) == []
    blobless = clone("blobless", "--filter=blob:none")
    blobless.git("sparse-checkout", "set", BANK)
    assert places(drift(blobless)) == expected
    treeless = clone("treeless", "--filter=tree:0")
    objects = treeless.git("count-objects", "-v")
    assert "drift_check_plan_vs_git=skip" in drift(treeless, code=0).stdout
    assert treeless.git("count-objects", "-v") == objects


def test_the_index_and_the_chain(plain):
    entries = [f"## 2025-01-0{day}\n\n- Day {day}\n" for day in (1, 2, 3)]
    tail = [
        {"heading": entry[:13], "sha256": hashlib.sha256(entry.encode()).hexdigest()} for entry in entries
    ]
    note = {
        "type": "note",
        "tags": [],
        "importance": None,
        "summary": "Text",
        "has_private": False,
        "archived": False,
    }
    index = {
        "notes": [{"path": f"notes/{name}.md"} | note for name in "ab"],
        "lessons": [{"id": "L-001", "title": "One"}],
        "progress_chain": {"version": 1, "tail": tail},
    }
    progress = "\n".join(["# Журнал\n", *entries, "## 2025-01-04\n"])
    plain.write(in_bank({"index.json": json.dumps(index, indent=2)}))
    plain.write(
        in_bank(
            {
                "notes/a.md": "Text",
                "notes/b.md": "Text",
                "lessons.md": "### L-001: One\n",
                "progress.md": FORMS["Windows"](progress),
            }
        )
    )
    done = drift(plain, code=0)
    assert "index_sync=ok" in done.stdout and "progress_chain=ok" in done.stdout

    (plain.root / BANK / "notes/a.md").rename(plain.root / BANK / "notes/c.md")
    plain.write(
        in_bank(
            {
                "notes/b.md": "Other",
                "lessons.md": "### L-001: One\n### L-002: Two\n",
                "progress.md": progress.replace("Day 2", "Rewritten"),
            }
        )
    )
    done = drift(plain)
    stale = [("index.json", 4), ("lessons.md", 2), ("notes/b.md", 1), ("notes/c.md", 1)]
    assert places(done) == [
        *(("index_sync", *place) for place in stale),
        ("progress_chain", "progress.md", 7),
    ]
    assert "progress_chain=critical" in done.stdout and "`git mem index --rechain`" in done.stderr

    plain.write(in_bank({"index.json": '{\n"notes": [\n<<<<<<<'}))
    (plain.root / BANK / "status.md").symlink_to(plain.home / ".gitconfig")
    report = plain.json("drift", code=1)
    found = [
        (check["name"], check["status"], item["file"], item["line"])
        for check in report["checks"]
        for item in check["findings"]
    ]
    assert report["warnings"] == 3 and found == [
        ("path", "warn", f"{BANK}/status.md", 1),
        ("index_sync", "warn", f"{BANK}/index.json", 3),
        ("progress_chain", "critical", f"{BANK}/index.json", 3),
    ]
