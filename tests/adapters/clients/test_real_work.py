"""The real Claude Code takes a plan through governed-execution, offline, against a scripted model."""

import json

import pytest
from conftest import require
from drive import claude

pytestmark = pytest.mark.slow

PATH = ".memory-bank/plans/checkout.md"
PLAN = "# Checkout\n\n## Stage 1: Cart\n- [ ] Totals add up\n\n## Stage 2: Refunds\n- [ ] Money goes back\n"


def shell(when, command):
    """Played only once the client has shown the model that text."""
    return {"when": when, "tools": [{"name": "Bash", "input": {"command": command}}]}


def step(number, name, result="pass", message="Fine", commit=None):
    work = f"echo '{commit}' >> shop.py && git add shop.py && git commit -qm '{commit}' && " if commit else ""
    return shell(
        f"Stage {number} of 2 · step: {name}", f"{work}git mem work --result {result} -m '{message}'"
    )


def test_two_stages_with_one_failed_review(plain):
    require(claude.unavailable())
    plain.mem("init")
    plain.write({PATH: PLAN})
    start = plain.commit(message="Plan the checkout")
    checks = ("verify", "review", "judge")
    script = [
        shell("The user asked for: work checkout", "git mem work checkout --workflow governed-execution"),
        step(1, "implement", commit="Add the cart"),
        step(1, "verify"),
        step(1, "review", "fail", "Totals round down"),
        step(1, "fix", commit="Round totals"),
        *(step(1, check) for check in checks),
        step(2, "implement", commit="Add refunds"),
        *(step(2, check) for check in checks),
        {"when": "Finished: no stage is left", "text": "Both stages are closed."},
    ]
    done = claude.run(
        plain.root,
        plain.home,
        "/mb work checkout --workflow governed-execution",
        script,
        ["--allowedTools", "Bash"],
        {"PATH": plain.env["PATH"], "MB_SUMMARY_BACKEND": "none"},
        timeout=180,
        then=[["git", "mem", "flush"]],
    )
    assert done.returncode == 0 and done.unused == [] and "Both stages" in done.stdout, done.unused
    assert "Commit the stage's code before you report" in json.dumps(done.requests[-1]["body"])

    log = plain.git("log", "--reverse", "--format=%x00%s", "--name-only", f"{start}..").split("\0")[1:]
    commits = [
        (subject, {path.split("/")[0] for path in paths if path})
        for subject, *paths in map(str.splitlines, log)
    ]
    assert commits == [
        ("Add the cart", {"shop.py"}),
        ("Round totals", {"shop.py"}),
        ("chore(mb): close Stage 1: Cart", {".memory-bank"}),
        ("Add refunds", {"shop.py"}),
        ("chore(mb): close Stage 2: Refunds", {".memory-bank"}),
    ]
    assert plain.read(PATH) == "---\nstatus: done\n---\n" + PLAN.replace("[ ]", "[x]")
    assert "review: fail — Totals round down" in plain.read(".memory-bank/progress.md")
    assert plain.is_clean() and plain.json("status")["failures"] == []
