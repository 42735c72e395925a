"""`git-mem hook CLIENT EVENT`. Whatever happens it exits 0, and what went wrong goes to the log."""

import gc
import os
import sys

from gitmem.hooks import relay

_STANDARD_LIBRARY_ONLY = ("SessionStart", "PreToolUse", *relay.PROMPT_EVENTS)


def _serve(arguments: list[str], payload: bytes) -> None:
    from gitmem.git.startup import Orientation

    started = Orientation(relay.likely_folder())
    from gitmem.hooks import serving

    serving.serve_here(arguments, payload, started)


def main(arguments: list[str]) -> None:
    gc.disable()  # the process is over in milliseconds
    if sys.flags.no_site and "".join(arguments[1:2]) not in _STANDARD_LIBRARY_ONLY:
        import site  # which the shim left out

        site.main()
    try:
        if arguments[:1] == ["git"]:
            from gitmem.hooks import commits

            commits.serve("".join(arguments[1:2]))
        elif not os.environ.get("MB_CAPTURE_SUBPROCESS"):
            payload = relay.read_input()
            if not relay.answered_by_worker(arguments, payload):
                _serve(arguments, payload)
    except Exception as error:
        # There is no repository to log in.
        print(f"gitmem: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)  # an orderly shutdown would add milliseconds to every prompt
