"""Turns that the user took back."""

import pytest

from gitmem.adapters.clients.events import Request, Rewind, TurnEvents
from gitmem.features.capture.rewinds import rewound_turns


@pytest.mark.parametrize(
    ("chat", "gone"),
    [
        (["a", "b", "c", Rewind(last=2), "d"], "bc"),
        (["a", "b", "c", Rewind(last=1), Rewind(last=1)], "bc"),
        (["a", "b", Rewind(last=1), "c", Rewind(last=2)], "abc"),
        (["a", Rewind(last=9), "b"], "a"),
        (["a", "b", "c", Rewind(to="b"), "d"], "bc"),
        (["a", Rewind(to="unknown"), Rewind(last=0), Rewind(last=-1)], ""),
    ],
)
def test_a_rewind_counts_only_the_turns_that_still_stand(chat, gone):
    turns = []
    for step in chat:
        if isinstance(step, Rewind):
            turns[-1].events.append(step)
        else:
            request = Request(step, "", 0, step, "", "")
            turns.append(TurnEvents(request.key, "", request, []))
    assert "".join(sorted(key[0] for key in rewound_turns(turns))) == gone
