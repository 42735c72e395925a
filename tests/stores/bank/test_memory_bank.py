"""A bank that Memory Bank wrote opens as it is."""

import pytest
from harness import bullets_of
from memory_bank_sample import FILES, SHIPPING


@pytest.fixture
def bank(plain):
    plain.commit(FILES)
    plain.mem("init", "--agent", "none")
    return plain


def test_init_changes_no_file_and_adds_none(bank):
    bank.mem("flush")
    assert bank.is_clean()


def test_its_sessions_and_notes_are_recalled(bank):
    assert bank.found("express shipping") == bank.found("volumetric") == bank.found("mass") == [SHIPPING]
    assert bank.found("", "--file", "rates.py") == bank.found("", "--branch", "parcels") == [SHIPPING]
    assert bank.found("kestrel") == ["e5f6a7b8"]
    assert bank.found("customs") == ["notes/2026-03-02_customs.md"]
    assert bank.recall("volumetric")[0]["when"] == "2026-03-02T00:10:00Z"


def test_older_summaries_the_window_and_private_text_are_not(bank):
    assert bank.found("tariff") == bank.found("okapi") == bank.found("ocelot") == []
    assert "larger of mass and volume" in bank.chat().start()


@pytest.mark.parametrize("last_turn", ["second-prompt", "another-uuid"])
def test_importing_its_transcript_adds_only_later_turns(bank, last_turn):
    chat = bank.chat(SHIPPING).user('Quote "express" shipping').reply("Quoted.")
    chat.add("user", "Charge by volumetric weight, and this line was cut off there", uuid=last_turn)
    chat.user("Add insurance").reply("Insured.")
    for _ in range(2):
        bank.mem("import", chat.transcript)
    assert len(bullets_of(bank.mem("show", "--raw", SHIPPING))) == 3
    assert bank.is_clean()
