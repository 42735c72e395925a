"""Real Claude Code transcripts, replayed through the hooks and through import."""

import json

import pytest
from harness import CHECKOUT, bullets_of

RECORDED = CHECKOUT / "tests/recorded/claude-code"
PLAIN = "tools: (none) · files: (none) · ok · +0/-0"
MCP = "tools: mcp__gitmem__memory_add,mcp__gitmem__memory_search · files: (none) · err(1) · +0/-0"
EXPECTED = {
    "tools-resume-compact-fork": {
        "e32daa1f": [
            '"Add a cart total function and test it" · tools: Agent,Bash,Edit,Read,Write'
            " · files: NOTES.md,README.md,cart.py · err(2) · +7/-1",
            f'"Now explain the rounding" · {PLAIN}',
            f'"What is left to do?" · {PLAIN}',
        ],
        "e74d328f": [f'"Try a fork" · {PLAIN}'],
    },
    "interactive-interrupt-queue-clear": {
        "ee66cdcf": [
            f'"Describe the cart" · {PLAIN}',
            f'"And the tax" · {PLAIN}',
            f'"Think slowly" · {PLAIN}',
            '"Run the slow tests" · tools: Bash · files: (none) · err(1) · +0/-0',
            '"Run the quick tests" · tools: Bash · files: (none) · ok · +0/-0',
            f'"!echo typed-by-user" · {PLAIN}',
        ]
    },
    "interactive-slash-commands": {"310c2b06": [f'"/status" · {PLAIN}', f'"/remember use cents" · {PLAIN}']},
    "background-subagent": {"7884ef33": ['"Delegate the notes" · tools: Agent · files: (none) · ok · +0/-0']},
    "stop-hook-exit-2": {"bccfcc25": ['"hi" · tools: Bash · files: (none) · ok · +0/-0']},
    "sigkill": {"ba768572": ['"Run the slow tests" · tools: Bash · files: (none) · ok · +0/-0']},
    "sigterm": {"dd75e31e": ['"Run the slow tests" · tools: Bash · files: (none) · err(1) · +0/-0']},
    "api-error": {"5495f129": ['"Add discounts" · tools: (none) · files: (none) · err(1) · +0/-0']},
    "plan-mode-mcp": {"71066112": [f'"Search memory, then pin a fact" · {MCP}']},
    "mcp-denied-by-hook": {"9d605105": [f'"Search memory, then pin a fact" · {MCP}']},
}
DETAILS = {
    "tools-resume-compact-fork": [
        "  - edited: cart.py, README.md, NOTES.md",
        "  - ran: `echo '1 failed' >&2; exit 3` → exit 3: 1 failed",
        "  - reply: Added total() in cart.py. Decision: store prices as integer cents.",
        "  - reply: Rounding is half-up, once per order.",
    ],
    "interactive-interrupt-queue-clear": [
        "  - also: Also mention discounts",
        "  - ran: `sleep 9` → interrupted",
        "  - stopped: interrupted by the user",
        "  - reply: FINAL interactive one.",
        "  - reply: FINAL extra a.",
    ],
    "background-subagent": ["  - reply: Started it.", "  - reply: The subagent finished."],
    "stop-hook-exit-2": ["  - reply: Done here."],
    "sigkill": ["  - ran: `sleep 8` → no result"],
    "api-error": ["  - stopped: API error 500"],
}


def lay_out(repo, scenario):
    """Returns the transcripts' folder and the hook payloads, moved to this repository."""
    folder = repo.home / "transcripts"

    def moved(path):
        text = path.read_text().replace("/home/dev/.claude/projects/-home-dev-shop", str(folder))
        return text.replace("/home/dev/shop", str(repo.root))

    for path in (RECORDED / scenario / "transcripts").rglob("*.jsonl"):
        target = folder / path.relative_to(RECORDED / scenario / "transcripts")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(moved(path))
    return folder, [json.loads(line) for line in moved(RECORDED / scenario / "hooks.jsonl").splitlines()]


def check(repo, scenario):
    texts = {path.stem[-8:]: path.read_text() for path in repo.sessions.glob("2*.md")}
    assert {name: bullets_of(text) for name, text in texts.items()} == EXPECTED[scenario]
    lines = "".join(texts.values()).split("\n")
    assert [detail for detail in DETAILS.get(scenario, ()) if lines.count(detail) != 1] == []
    assert not any("MK_" in line or "vendor text removed" in line for line in lines if "ran:" not in line)
    assert repo.is_clean()
    assert repo.json("status")["failures"] == []


def test_every_recording_has_an_expectation():
    assert {path.name for path in RECORDED.iterdir()} == set(EXPECTED)


@pytest.mark.parametrize("scenario", EXPECTED)
def test_hooks_then_import_give_each_turn_once(repo, scenario):
    folder, payloads = lay_out(repo, scenario)
    for payload in payloads:
        repo.hook(payload["hook_event_name"], payload)
    repo.mem("flush")
    check(repo, scenario)
    assert "Imported 0 turns" in repo.mem("import", folder)
    check(repo, scenario)


@pytest.mark.parametrize("scenario", EXPECTED)
def test_import_alone(repo, scenario):
    repo.mem("import", lay_out(repo, scenario)[0])
    check(repo, scenario)


@pytest.mark.parametrize("scenario", ["tools-resume-compact-fork", "interactive-interrupt-queue-clear"])
def test_reading_after_every_record_gives_the_same_turns(repo, scenario):
    folder, _ = lay_out(repo, scenario)
    for transcript in sorted(folder.glob("*.jsonl")):
        lines, payload = transcript.read_text().splitlines(True), {"session_id": transcript.stem}
        transcript.write_text("")
        for line in lines:
            with transcript.open("a") as out:
                out.write(line)
            if json.loads(line)["type"] in ("user", "assistant"):
                repo.hook("Stop", payload | {"transcript_path": str(transcript)})
    check(repo, scenario)


def test_a_fork_whose_name_sorts_first_leaves_the_original_its_turns(repo):
    folder, _ = lay_out(repo, "tools-resume-compact-fork")
    next(folder.glob("e74d*")).rename(folder / "0-fork.jsonl")
    repo.mem("import", folder)
    check(repo, "tools-resume-compact-fork")
