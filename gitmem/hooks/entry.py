"""`git-mem hook CLIENT EVENT`. Whatever happens it exits 0, and what went wrong goes to the log."""

import os
import sys

from gitmem.hooks import relay


def main(arguments: list[str]) -> None:
    try:
        if arguments[:1] == ["git"]:
            from gitmem.hooks import commits

            commits.serve("".join(arguments[1:2]))
        elif not os.environ.get("MB_CAPTURE_SUBPROCESS"):
            payload = relay.read_input()
            if not relay.answered_by_worker(arguments, payload):
                from gitmem.hooks import serving

                serving.serve_here(arguments, payload)
    except Exception as error:
        # There is no repository to log in.
        print(f"gitmem: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)  # an orderly shutdown would add milliseconds to every prompt
