"""Which turns of a chat the user took back."""

from collections.abc import Iterable

from gitmem.adapters.clients.events import Request, Rewind, TurnEvents


def rewound_turns(whole_chat: Iterable[TurnEvents]) -> set[str]:
    """Return the keys of the rewound turns. A session cannot tell, as it lacks those kept off the record."""
    standing: list[Request] = []
    rewound: set[str] = set()
    for turn in whole_chat:
        if turn.request and turn.request not in standing[-1:]:
            standing.append(turn.request)
        for rewind in (event for event in turn.events if isinstance(event, Rewind)):
            ids = [request.id for request in standing]
            kept = ids.index(rewind.to) if rewind.to in ids else max(len(ids) - rewind.last, 0)
            rewound.update(request.key for request in standing[kept:])
            rewound.update(rewind.keys)
            del standing[kept:]
    return rewound
