"""A follow-up is judged by the chat that it belongs to."""

import time

import pytest

DAY = 86400
WEBHOOK = (
    "Customers were charged twice after a provider outage",
    "The provider resends payment events, and the webhook handler applied each delivery. It records event ids "
    "in the deliveries table and skips a duplicate event id. Retries use exponential backoff.",
)
SAME_SUBJECT = (
    "have a look at the open ticket",
    "The ticket says that the payment webhook handler drops deliveries. The provider resends payment events "
    "with exponential backoff, and the handler skips each duplicate event id in the deliveries table.",
)
OTHER_SUBJECT = (
    "have a look at the open ticket",
    "The ticket asks for larger product thumbnails. The gallery crops each photo to a square, so the resize "
    "step needs a new aspect ratio, and the image cache must be purged afterwards.",
)
OTHERS = [
    ("Make the settings page dark", "The theme toggle lives in settings.css and follows the system colours."),
    ("Speed up the product search", "A trigram index on product names cut the query from 900 ms to 12 ms."),
    ("Translate the checkout form", "Labels come from locale files, and German and French are complete."),
]
TRACEBACK = """\
Traceback (most recent call last):
  File "/srv/.venv/lib/python3.12/site-packages/flask/app.py", line 1473, in wsgi_app
  File "/srv/.venv/lib/python3.12/site-packages/flask/app.py", line 882, in full_dispatch_request
  File "/srv/.venv/lib/python3.12/site-packages/werkzeug/serving.py", line 370, in run_wsgi
{}"""


@pytest.fixture
def webhook(repo):
    for turn in OTHERS:
        repo.chat().turn(*turn)
    return repo.chat().turn(*WEBHOOK)


def test_a_follow_up_brings_the_chat_on_the_same_subject_once(repo, webhook):
    chat = repo.chat()
    assert chat.ask(SAME_SUBJECT[0]) == ""
    told = chat.turn(*SAME_SUBJECT).ask("ok, do it")
    assert webhook.id[:8] in told and told.count("\n> ") == 1
    assert f" · {WEBHOOK[0]} → " in told and "skips a duplicate event id." in told
    assert chat.turn("ok, do it").ask("can you add a test for this?") == ""


def test_a_follow_up_does_not_match_by_its_own_words(repo, webhook):
    earlier = repo.chat().turn(*OTHERS[0]).turn("let's follow your recommendations", "Merging as it is.")
    chat = repo.chat().turn(*OTHER_SUBJECT)
    for prompt in ("let's follow your recommendations", "skip the duplicate one", "is this a webhook?"):
        assert chat.ask(prompt) == "", prompt
    assert earlier.id in repo.found("recommendations")


def test_a_direct_question_gets_its_answer_in_the_middle_of_a_chat(repo, webhook):
    for question in ("why did we add the deliveries table?", "how does the webhook skip a duplicate event?"):
        assert webhook.id[:8] in repo.chat().turn(*OTHER_SUBJECT).ask(question), question


@pytest.mark.parametrize(
    "small_talk",
    ["kiitos, näyttää hyvältä, jatka samaan malliin", "看起来不错,就这样提交吧", "muchas gracias"],
)
def test_small_talk_in_any_language_matches_nothing(repo, small_talk):
    repo.chat().turn(*WEBHOOK).turn(small_talk, "The handler and its migration are merged into release.")
    assert repo.chat().ask(small_talk) == ""
    assert repo.chat().turn(*OTHER_SUBJECT).ask(small_talk) == ""


def test_two_pasted_logs_are_not_alike_for_their_libraries(repo, webhook):
    coupon = TRACEBACK.format("KeyError: 'coupon_code' in discounts.py")
    earlier = repo.chat().turn(
        coupon, "A guest's basket has no coupon_code, so discounts.py gives a default."
    )
    assert repo.chat().ask(TRACEBACK.format("UnidentifiedImageError: avatar upload is truncated")) == ""
    assert earlier.id[:8] in repo.chat().ask(coupon)


def test_what_was_forgotten_or_superseded_is_no_subject(repo, webhook):
    webhook.hand_edit("  - reply: ", "  - reply: [SUPERSEDED by the queue] ")
    assert repo.chat().turn(*SAME_SUBJECT).ask("ok, do it") == ""
    repo.mem("forget", "--yes", "--id", repo.recall("outage")[0]["id"].partition(":")[0])
    repo.mem("flush")
    assert repo.places_holding("outag", objects=False) == []


def test_a_loosely_related_chat_needs_to_be_recent_or_on_this_branch(make_repo):
    loosely = (
        "have a look at the open ticket",
        "The ticket asks for a monthly revenue report. It sums refunds and invoices by region, converts each "
        "currency, and exports a spreadsheet. Its source is the payment events that the webhook handler "
        "records in the deliveries table.",
    )

    def is_offered(days, branch):
        repo = make_repo(name=f"{branch}{days}").init()
        repo.git("checkout", "-qb", "reports")
        for turn in OTHERS:
            repo.chat().turn(*turn)
        earlier = repo.chat(when=time.time() - days * DAY, branch=branch).turn(*WEBHOOK)
        return earlier.id[:8] in repo.chat(branch="reports").turn(*loosely).ask("ok, do it")

    assert [is_offered(0, "main"), is_offered(2, "main"), is_offered(2, "reports")] == [True, False, True]
