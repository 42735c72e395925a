"""`why` quotes the request and the decision that bear on the code."""

import pytest
from harness import code

from gitmem.base.records import Part
from gitmem.features.provenance.grounds import Topic, grounds

TAX, CACHE = "Round the tax once for each order", "Why are the cached pages out of date?"
TESTS = "Should we add or update some tests?"


def chat_of(*requests):
    """A request that ends in `+` edited a file, as does the last."""
    marked = [*requests[:-1], requests[-1] + "+"]
    return [
        Part(str(number), 0, text.rstrip("+"), edited=("a.py",) if text.endswith("+") else ())
        for number, text in enumerate(marked)
    ]


@pytest.mark.parametrize(
    ("requests", "subject", "expected"),
    [
        ((TAX, "OK", "now"), "", f"{TAX} → now"),
        ((TAX, CACHE, "go ahead"), "Round tax", f"{TAX} → go ahead"),
        ((TAX, CACHE, "the second option"), "Expire them", f"{CACHE} → the second option"),
        ((TAX, "I think half-up can be the default"), "Round tax per order", f"{TAX} → I think half-up"),
        ((CACHE, "Add the tax"), "Add tax", "Add the tax"),
        ((CACHE + "+", "Add the tax"), "", "Add the tax"),
        ((TAX + "+", "try again"), "", f"{TAX} → try again"),
        ((TAX + "+", "/commit", TESTS), "Test the rounding", f"{TAX} → {TESTS}"),
        ((CACHE + "+", "/commit", TESTS), "Test the rounding", TESTS),
        ((CACHE + "+", TESTS, "go ahead"), "Test the pages", f"{TESTS} → go ahead"),
        (("Implement the following plan:\n# Round tax by order\n## Context",), "", "Round tax by order."),
    ],
)
def test_a_follow_up_is_shown_after_the_request_that_it_follows(requests, subject, expected):
    parts = chat_of(*requests)
    assert grounds(parts, parts[-1], [], Topic(subject))[0].startswith(expected)


def test_a_summary_speaks_only_for_the_turns_that_it_is_about():
    decisions = ["Tax is rounded per order, as lines drifted", "Pages expire after a minute"]
    parts = chat_of(TAX + "+", "Greet the user by name")
    assert grounds(parts, parts[0], decisions, Topic(""))[1] == decisions[0]
    assert grounds(parts, parts[1], decisions, Topic(""))[1] == ""
    assert grounds(parts[1:], parts[1], decisions, Topic(""))[1] == "; ".join(decisions)


def test_each_line_gets_the_part_of_the_reply_that_is_about_it(repo):
    chat = repo.chat().turn(
        "What is wrong with the shop's checkout?", "The voucher is spent twice on a retry."
    )
    reply = (
        "Commit: Mend the voucher and the postage. 2 files changed, 12 insertions(+).\n\n"
        "- Postage is now read from the carrier's table, because the flat rate lost money abroad.\n"
        "- The build is quicker than before, since nothing is compiled a second time.\n"
        "- The banner was removed from the front page, as the sale has ended by now.\n"
        "- A voucher is now locked while an order is open, so that it is spent only once.\n"
    )
    chat.user("fix it all").write("a.py", code("postage")).write("b.py", code("voucher")).reply(reply).stop()
    repo.commit()
    (postage,), (voucher,) = repo.json("why", "a.py:1"), repo.json("why", "b.py:1")
    assert postage["summary"] == "What is wrong with the shop's checkout? → fix it all"
    assert "flat rate" in postage["decision"] and "voucher" not in postage["decision"]
    assert "locked" in voucher["decision"]
    assert not any(word in voucher["decision"] for word in ("Postage", "banner", "changed"))


def test_only_the_proposal_that_was_accepted_is_a_decision():
    refused, accepted, turn = chat_of(CACHE, "Is there a way to cache pages without a server?", "go ahead")
    refused = refused._replace(body="I recommend Redis for the cached pages, because it is shared.")
    accepted = accepted._replace(body="Pages can be cached in files, since the disk is quick enough.")
    parts = [refused, accepted, turn._replace(body="Done.")]
    assert grounds(parts, parts[-1], [], Topic("Cache pages"))[1] == accepted.body
