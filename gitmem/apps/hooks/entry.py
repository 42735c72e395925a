"""`git-mem hook CLIENT EVENT`. Whatever happens it exits 0, and what went wrong goes to the log."""

import gc
import os
import sys

from gitmem.apps.hooks import relay

_STANDARD_LIBRARY_ONLY = ("start", "prompt", "tool")


def _serve(arguments: list[str], payload: bytes, folder: str) -> None:
    from gitmem.adapters.git.startup import RepositoryLookup

    started = RepositoryLookup(folder)
    from gitmem.apps.hooks import serving

    serving.serve_here(arguments, payload, started)


def main(arguments: list[str]) -> None:
    gc.disable()  # the process is over in milliseconds
    try:
        hooks = None if arguments[:1] == ["git"] else relay.client_hooks(arguments)
        moment = hooks and hooks.MOMENTS.get(arguments[1])
        if sys.flags.no_site and moment not in _STANDARD_LIBRARY_ONLY:
            import site  # which the shim left out

            site.main()
        if arguments[:1] == ["git"]:
            from gitmem.apps.hooks import git_hooks

            git_hooks.serve("".join(arguments[1:2]), arguments[2:])
        elif not os.environ.get("MB_CAPTURE_SUBPROCESS"):
            payload = relay.read_input()
            if not (hooks and moment == "prompt" and relay.answered_by_worker(hooks, arguments, payload)):
                _serve(arguments, payload, relay.likely_folder(hooks))
    except Exception as error:
        # There is no repository to log in.
        print(f"gitmem: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)  # an orderly shutdown would add milliseconds to every prompt
