"""Redacting a stored turn, for the places that get no secret even when `redactSecrets` is off."""

from gitmem.base.sanitize import sanitize
from gitmem.stores.sessions.turns import Turn, is_turn


def with_request_redacted(block: str) -> str:
    """Redact a public turn's request as one text. It is stored in two parts, and so may a secret be."""
    if "- request:" not in block or not is_turn(block):
        return block
    turn = Turn.parse(block)
    if (request := sanitize(turn.typed_request)) == turn.typed_request:
        return block
    turn.set_request(request)
    return turn.render()
