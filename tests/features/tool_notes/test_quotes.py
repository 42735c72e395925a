"""What a note quotes from the chat that wrote some lines, and when it has nothing worth saying."""

import pytest
from harness import code

from gitmem.base.records import Part
from gitmem.features.tool_notes.lines import Lines
from gitmem.features.tool_notes.quotes import quotes
from gitmem.stores.index.actions.commits import message_in

COUPON = [
    "def apply_coupon(cart, coupon):",
    "    discount = min(coupon.amount, cart.subtotal)",
    "    return cart.subtotal - discount",
]
TEXT = "\n".join(COUPON) + "\n"
WISH = "A coupon must never make the subtotal negative"
FILES = ("pricing.py", "mail.py", "views.py")


def quoted(*turns, messages=()):
    """Each turn is its request and its reply. Only the last one edits."""
    parts = [Part(str(number), 0, *turn) for number, turn in enumerate(turns, 1)]
    parts[-1] = parts[-1]._replace(edited=FILES)
    return quotes(parts, parts[-1], Lines("pricing.py", COUPON), "", list(messages))


def overwrite(chat, old=TEXT, new="pass\n", name="pricing.py"):
    chat.repo.write({name: new})
    return chat.after("Edit", file_path=str(chat.repo.root / name), old_string=old, new_string=new)


def started(repo):
    """Return a chat that has been told of the recent sessions."""
    chat = repo.chat()
    chat.start()
    return chat


@pytest.mark.parametrize(
    "request_",
    [
        "continue",
        "Go through the reviewer's remarks on PR 12",
        "/run-plan docs/next.md",
        "Where is the coupon checked?",
        "Do the same to that cart",
        "<harness-note>Name the branch after the coupon discount.</harness-note> go on",
    ],
)
def test_a_request_that_names_no_purpose_gives_way_to_the_one_before(request_):
    assert quoted((request_, "Done.")).request == ""
    assert quoted((WISH, "I can cap it."), (request_, "Done.")).request == WISH


def test_an_earlier_request_about_other_code_is_not_quoted():
    assert quoted(("Send the receipt by mail", "I can."), ("continue", "Done.")).request == ""


def test_of_a_long_request_the_part_about_the_lines_is_quoted():
    request = quoted(
        (f"{'The footer looks cramped on phones and tablets alike. ' * 5}{WISH}.", "Done.")
    ).request
    assert request.endswith(f"{WISH}.") and len(request) <= 200


def test_a_plan_is_quoted_by_its_title_and_its_purpose():
    plan = "# Plan: Safer checkout\n\n## Context\n\nA large coupon makes the\nsubtotal negative. The steps:\n"
    found = quoted(("[approved plan] Plan: Safer checkout", plan))
    assert (found.request, found.said) == ("Safer checkout", "A large coupon makes the subtotal negative.")


def test_a_plans_purpose_starts_where_something_is_amiss():
    background = "The shop sells tea. " + "It has a cart, a checkout and a page for each kind of tea. " * 2
    motive = "Buyers can enter a code. But a large one leaves us owing money."
    plan = f"# Plan: Safer checkout\n\n## Context\n\n{background}{motive}\n\n## Steps\n\nCap the coupon's discount."
    assert quoted(("[approved plan] Plan: Safer checkout", plan)).said == motive


def test_a_follow_up_gets_the_request_and_the_reason_of_the_turn_before():
    wish, why = (
        "Buyers get money back on small orders",
        "I capped the coupon discount because a cart went below zero.",
    )
    turns = [
        Part("1", 0, wish, f"{why} See apply_coupon.", edited=FILES[:1]),
        Part("2", 0, "add tests for this", "Done."),
    ]
    found = quotes(turns, turns[1], Lines("test_pricing.py", COUPON), "", [])
    assert (found.request, found.said) == (wish, why)


def test_the_wish_after_a_pasted_log_is_the_request():
    log = "$ make check " + "FAIL tests/shop.py:12:3 assertion " * 8
    assert quoted((f"{log} I think we should cap the coupon at the subtotal.", "Done.")).request.endswith(
        "cap the coupon at the subtotal."
    )
    assert quoted(("!cat coupon.txt discount.txt", "Done.")).request == ""


def test_with_nothing_closer_the_reports_row_for_the_file_is_quoted():
    report = "| File | Change |\n|---|---|\n| `mail.py` | Sends a copy to the shop |\n| `pricing.py` | Handles the gift vouchers of members |"
    assert quoted(("continue", report)).said == "Handles the gift vouchers of members."


def test_a_request_with_no_word_of_the_lines_is_the_last_resort():
    wish = "Cover the recovery from push failures in the nightly job"
    assert quoted((wish, "Done.")).request == wish and quoted(("yes, amend", "Done.")).request == ""


def test_the_commit_of_later_work_is_not_quoted(repo):
    author = (
        repo.chat().user("continue").write("pricing.py", TEXT).ran("git commit -F note.txt").reply("Done.")
    )
    author.user("next").ran('git commit -m "Move the shop to the new layout"').reply("Done.").stop()
    assert overwrite(repo.chat()).endswith("removed from pricing.py.")


def test_the_sentence_about_the_lines_is_quoted_with_its_reason():
    about = "The discount of a coupon is capped at the subtotal. This prevents a refund by accident."
    others = [
        "Let me check how the coupon discount reaches the cart subtotal.",
        "In mail.py the receipt shows the coupon, the discount and the cart subtotal.",
        "Cart, coupon, discount, subtotal, amount, tax and more.",
    ]
    assert quoted(("continue", "\n".join([*others, f"pricing.py:12 — {about}"]))).said == about
    assert quoted(("continue", "\n".join(others))).said == ""


def test_a_proposal_is_quoted_unless_it_was_one_of_several():
    proposal = "The discount of a coupon should stop at the cart subtotal."
    assert quoted((WISH, proposal), ("yes", "Done.")).said == proposal
    assert quoted((WISH, f"There are two options. {proposal}"), ("the second", "Done.")).said == ""


def test_the_commits_subject_stands_in_for_a_missing_request(repo):
    message = "$(cat <<'EOF'\nCap a coupon at the subtotal\n\nLarger ones paid the customer.\nEOF\n)"
    author = repo.chat().user("continue").write("pricing.py", TEXT).reply("Done.")
    author.user("commit").ran(f'git commit -m "{message}"').reply("Done.").stop()
    assert 'pricing.py. Commit: "Cap a coupon at the subtotal"' in overwrite(repo.chat())
    assert quoted((WISH, "Done."), messages=["Cap a coupon"]).request == WISH


def test_with_nothing_to_quote_the_author_is_named_only_if_that_is_news(repo):
    author = repo.build(
        "Go through the reviewer's remarks", "pricing.py", TEXT, "All of them are dealt with."
    )
    note = overwrite(repo.chat())
    assert author.id[:8] in note and note.endswith("removed from pricing.py.")
    assert overwrite(started(repo)) == ""


def test_a_routine_edit_gets_a_note_only_if_the_author_is_news(repo):
    repo.chat().user(WISH).write("pricing.py", TEXT).write("test_pricing.py", TEXT).reply("Done.").stop()
    for routine in ({"new": TEXT.replace("cart", "basket")}, {"name": "test_pricing.py"}):
        assert WISH in overwrite(repo.chat(), **routine) and overwrite(started(repo), **routine) == ""
    assert WISH in overwrite(started(repo))


def test_an_edit_that_keeps_every_word_is_told_only_what_the_lines_were_for(repo):
    steps = "".join(
        f"- [ ] Check the coupon on {day}s, with a full cart\n" for day in ("Monday", "Friday", "Sunday")
    )
    repo.build(
        "Plan the coupon checks", "plan.md", steps, "The coupon checks for a full cart are in plan.md now."
    )
    ticked = overwrite(repo.chat(), steps, steps.replace("[ ]", "[x]"), "plan.md")
    assert ticked.endswith('wrote 3 lines that this edit changed in plan.md. Asked: "Plan the coupon checks"')
    assert (
        "removed from plan.md" in (dropped := overwrite(repo.chat(), steps, "", "plan.md")) and "→" in dropped
    )


def test_code_can_be_reversed_with_no_word_lost(repo):
    repo.build(WISH, "pricing.py", TEXT, "The coupon's discount is now capped at the subtotal of the cart.")
    assert "capped" in overwrite(repo.chat(), new="".join(f"# {line}\n" for line in COUPON))


def test_a_reason_for_code_is_not_taken_for_a_line_of_a_document(repo):
    line = "- Weekly snapshots of progress\n"
    repo.build("Note it in the roadmap", "ROADMAP.md", line, "I added a reviewer because the prompts change.")
    assert overwrite(repo.chat(), line, "", "ROADMAP.md") == ""


def test_three_lines_of_boilerplate_are_no_overwrite(repo):
    boilerplate = "except OSError:\n    return False\nreturn result\n"
    repo.build(WISH, "pricing.py", TEXT + boilerplate, "Done.")
    assert overwrite(repo.chat(), boilerplate) == ""


@pytest.mark.parametrize(
    ("request_", "lines", "reply", "is_told"),
    [
        ("Cap it", "MAX_ITEMS = 40\n", "I set MAX_ITEMS to 40 because the label fits no more.", True),
        ("Cap it", "MAX_ITEMS = 40\n", "I set PAGE_SIZE to 25 because the screen fits no more.", False),
        ("Cap it", f"items = items[:40]\n{code('cart', 20)}", "I cut names to 40 to avoid wrapping.", False),
        (f"{'A pasted page. ' * 50}We use MAX_ITEMS because labels are small.", "MAX_ITEMS = 40\n", "Done.", False),
        ("List the logins", f"title = 'GitHub'\n{code('cart', 14)}", "I added GitHub to avoid a gap in the list.", False),
        ("We should cap MAX_ITEMS. So that the page lists forty of them at most.", "MAX_ITEMS = 40\n", "Done.", False),
    ],
    ids=["about the line", "about other code", "a number by chance", "pasted", "a product", "a wish"],
)  # fmt: skip
def test_a_read_gets_a_reason_only_if_it_is_about_a_line_which_the_note_shows(
    repo, request_, lines, reply, is_told
):
    repo.build(request_, "cart.py", lines, reply)
    note = repo.chat().after("Read", file_path=str(repo.root / "cart.py"))
    assert ("at `MAX_ITEMS = 40`" in note and reply in note) if is_told else note == ""


def test_the_aim_of_a_wide_change_tells_why_only_if_it_is_about_the_lines():
    assert quoted((WISH, "Done.")).tell_why
    plan = (
        "# Plan: Checkout\n\n## Context\n\nThe shop has no cart, coupon or discount.\n\n## Steps\n\nBuild it."
    )
    assert not quoted(("[approved plan] Plan: Checkout", plan)).tell_why
    assert not quoted(("continue", "Done."), messages=["Move the shop to the new layout"]).tell_why


def test_a_reason_that_holds_the_request_is_not_said_twice():
    turn = Part("1", 0, reason := f"{WISH}, because the bank refuses that.")
    assert quotes([turn], turn, Lines("pricing.py", COUPON), reason, [])[:3] == ("", "", reason)


def test_one_line_of_a_small_edit_does_not_get_the_reason_for_another(repo):
    repo.build(
        WISH, "pricing.py", TEXT + "BANNER = 'Sale'\n", "I capped the discount because banks refuse debts."
    )
    assert overwrite(repo.chat(), "BANNER = 'Sale'\n") == ""
    assert "banks refuse" in overwrite(repo.chat(), COUPON[1])


@pytest.mark.parametrize(
    ("message", "subject"),
    [
        ("Add a Gift Card page to the shop Buyers asked for one.", "Add a Gift Card page to the shop"),
        ("Retry the calls to Stripe When it is slow, orders got lost.", "Retry the calls to Stripe"),
        ("Add a version flag to the CLI Introduces a package for it.", "Add a version flag to the CLI"),
        ("Add a sales report for March only", "Add a sales report for March only"),
        ("fix: round the tax - half a cent went missing", "fix: round the tax"),
    ],
)
def test_a_subject_ends_where_its_body_seems_to_start(message, subject):
    assert message_in(f"`git commit -m '{message}'` → ok").partition("\n")[0] == subject
    assert message_in(f"`git commit -m '{message}'` → exit 1") == ""


WHY = "The bank refuses a negative subtotal, so the coupon's discount is now capped at the cart."


def test_a_commit_explains_the_lines_of_each_turn_that_it_holds(repo):
    chat = repo.build("Build the mailer", "mail.py", code("mail", 30))
    chat.user("go on").write("pricing.py", TEXT).reply("Done.").stop()
    wrapped = WHY.replace(", so", ",\nso")
    message = f"Cap each coupon\n\n{wrapped}\n\nSigned-off-by: Dev <dev@example.com>"
    repo.commit({"pricing.py": TEXT, "mail.py": code("mail", 30)}, message)
    repo.mem("flush")
    assert overwrite(repo.chat()).endswith(f'Commit: "Cap each coupon" → {WHY}')


def test_without_a_link_the_message_comes_from_the_chats_own_command(repo):
    staged = " ".join(f"src/shop/module_{number}.py" for number in range(9))
    command = f"git add {staged} && git commit -m \"$(cat <<'EOF'\nCap each coupon\n\n{WHY}\nEOF\n)\""
    repo.chat().user("go on").write("pricing.py", TEXT).ran(command).reply("Done.").stop()
    assert overwrite(repo.chat()).endswith(f'Commit: "Cap each coupon" → {WHY}')


def test_what_a_wide_commit_says_of_itself_is_not_quoted():
    message = (
        "Tidy the shop\n\nThis batch spans the mailer, admin views, cart, coupon page, sitemap and translations."
        " Their templates and stylesheets overlap, so they land together."
    )
    assert quoted((WISH, "Done."), messages=[message]).said == ""


def test_a_commit_does_not_give_away_a_chats_private_words(repo):
    repo.build("go on <private>Zanzibar Holdings</private>", "pricing.py", TEXT)
    repo.commit({"pricing.py": TEXT}, f"Cap each coupon\n\n{WHY[:-1]} for Zanzibar Holdings.")
    repo.mem("flush")
    note = overwrite(repo.chat())
    assert "Overwritten" in note and "Zanzibar" not in note
    assert repo.recall("Zanzibar") == []


@pytest.mark.parametrize("middle", ["X-Error: negative", 'a plain "no"', "an EOF marker"])
def test_a_message_is_not_cut_where_it_only_seems_to_end(middle):
    body = (
        f"The coupon's discount is capped because the bank answers a negative subtotal with {middle} today."
    )
    text = f"Cap each coupon\n\n{body}\n\nCo-Authored-By: Dev <dev@example.com>"
    flat = " ".join(text.split())
    commands = (f"""-m "$(cat <<'EOF' {flat} EOF )\"""", '-m "{}"'.format(flat.replace('"', '\\"')))
    for message in (text, *(message_in(f"`git commit {each}` → ok") for each in commands)):
        assert quoted(("go on", "Done."), messages=[message]).said == body
