import re

import pytest
from memory_bank_sample import FILES, SHIPPING
from progress_chain import PROGRESS, chain_holds

AUTO = {"MB_AUTO_CAPTURE": "auto"}
BEFORE = "# Прогресс\n\n## 2026-02-01\n\n### Старт  \n- café\n\n\n## 2026-03-01\n\n"
STUB = "### Auto-capture 2026-03-01 (session a1b2c3d4)\n- Сессия завершена\n"
AFTER = "\n### Same day\n- Real work\n\n## 2026-03-09\n\n### Last\n- No final newline"


def ended(repo, prompt="Walrus care", **env):
    chat = repo.remember(prompt, "We chose clams.").end(env=env)
    repo.mem("flush")
    return chat


def test_the_modes_and_no_stub_for_an_empty_session(repo):
    for mode in ("defer", "strict", "off"):
        ended(repo, MB_AUTO_CAPTURE=mode)
    repo.chat().end(env=AUTO)
    repo.mem("flush")
    assert repo.is_clean() and repo.json("status")["deferred"] == 1
    chat = ended(repo, **AUTO)
    chat.turn("Resumed").end(env=AUTO)
    repo.mem("flush")
    assert re.findall(r"### Auto-capture .* \(session (\w+)\)", repo.read(PROGRESS)) == [chat.id[:8]]
    assert chain_holds(repo)


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_recap_replaces_only_the_stub(repo, model, saved):
    repo.commit(FILES | {PROGRESS: saved(BEFORE + STUB + AFTER)})
    repo.mem("index", "--rechain")
    model.on("recap", "## Injected\n* Priced parcels\nby volume")
    repo.mem("recap", SHIPPING)
    recap = f"### Recap 2026-03-01 (session a1b2c3d4)\n- Priced parcels\n- by volume\n*Recap of the auto-captured session a1b2c3d4.*\n<!-- session {SHIPPING} -->\n"
    assert repo.read(PROGRESS) == saved(BEFORE + recap + AFTER) and chain_holds(repo)
    assert "already" in repo.mem("recap", "a1b2") and len(model.calls()) == 1
    assert "recapped: true" in repo.read(".memory-bank/session/2026-03-01_2350_a1b2c3d4.md")


def test_recap_without_a_model_writes_a_marked_extract_for_a_deferred_stub(repo):
    chat, other = ended(repo), ended(repo, "Another")
    repo.mem("recap", chat.id, MB_TRACK_SESSIONS="1")
    text = repo.read(PROGRESS)
    assert (
        "We chose clams." in text
        and "extract" in text
        and "Auto-capture" not in text
        and other.id[:8] not in text
    )


def test_recap_refuses_without_writing(repo, model):
    twins = [repo.chat(f"abcdef12-{n}").turn("Task").end() for n in (1, 2)]
    real, none = repo.remember("Real"), repo.remember("No stub")
    repo.mem("flush")
    repo.commit(
        {PROGRESS: f"# Progress\n\n## 2026-01-01\n\n### Shipped (session {real.id[:8]})\n- By hand\n"}
    )
    repo.refusal("recap", "nothing", code=3)
    assert all(twin.id in repo.refusal("recap", "abcdef12") for twin in twins)
    assert "progress.md:5 is a real entry" in repo.refusal("recap", real.id)
    assert "no stub" in repo.refusal("recap", none.id)
    model.on("recap", "Overloaded")
    repo.refusal("recap", twins[0].id)
    assert repo.is_clean()
    model.on("recap", "- Fine")
    for twin in twins:
        repo.mem("recap", twin.id)
    assert repo.read(PROGRESS).count("### Recap") == 2


def test_a_broken_chain_is_not_made_to_look_whole(repo):
    ended(repo, **AUTO)
    repo.write({PROGRESS: repo.read(PROGRESS).replace("ended", "rewritten")})
    ended(repo, **AUTO)
    assert not chain_holds(repo)
    repo.mem("index", "--rechain")
    assert chain_holds(repo)


@pytest.mark.parametrize("join", ["merge", "rebase"])
def test_entries_from_two_branches_come_together_whole(repo, join):
    ended(repo, **AUTO)
    repo.commit()
    side, entries = repo.worktree("side"), []
    for place in (repo, side):
        before = place.read(PROGRESS)
        ended(place, **AUTO)
        entries.append(place.read(PROGRESS).removeprefix(before))
        place.commit()
    repo.git(join, "side")
    assert all(entry in repo.read(PROGRESS) for entry in entries) and chain_holds(repo)
