"""Downloading an embedding model from the Hugging Face hub. Only `reindex` does so."""

import errno
import os
import time
from pathlib import Path

from gitmem.base import faults
from gitmem.base.errors import ModelError
from gitmem.base.paths import WEIGHTS
from gitmem.base.sanitize import sanitize

POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
_NEEDED = ("tokenizer.json", "tokenizer_config.json")
_OPTIONAL = ("config.json", "special_tokens_map.json", POOLING, PROMPTS)
_NOT_ON_HUB = (401, 403, 404)  # a hub that hides private models answers with any of these
_PROXY_VARIABLES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
_OTHER_VARIABLES = ("SSL_CERT_", "HF_ENDPOINT", "HF_HUB_")
_RETRY_FOR = 2.0
_OTHER_MODEL = "MB_SEMANTIC_MODEL takes a folder, or a hub model with ONNX weights"


def download(name: str) -> Path:
    """Return the model's folder: the one named, or else its copy in the hub's lasting cache."""
    if (folder := Path(name).expanduser()).is_dir() or name.startswith(("/", ".", "~")):
        if not any((folder / file).is_file() for file in WEIGHTS):
            raise ModelError(
                f"{folder} has no {' or '.join(WEIGHTS)}; set MB_SEMANTIC_MODEL to a model's folder"
            )
        return folder.resolve()
    try:
        from huggingface_hub import logging  # it reads the HF_* variables, and may refuse one

        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        return _download_files(name)
    except Exception as error:  # the hub's client, its HTTP library and Xet each have types of their own
        cause = _first_cause(error)
        said = sanitize(str(cause).strip().partition("\n")[0])[:200] or type(cause).__name__
        raise ModelError(
            f"cannot download the model {name!r} ({said}). {_way_out(cause)}; keyword search still works"
        ) from error


def _download_files(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        _reach_hub(name)
        offline = None
    except Exception as error:
        offline = error  # the cache may have the model all the same

    def fetch(file: str, needed: bool) -> str | None:
        try:
            return hf_hub_download(name, file, local_files_only=bool(offline))
        except Exception as error:
            # A file that the network withheld is not absent: without its pooling, a model embeds wrongly.
            if needed or not (offline or _status(_first_cause(error)) in _NOT_ON_HUB):
                raise offline or error  # noqa: B904  (each keeps its own cause)
            return None

    paths = [fetch(file, needed=True) for file in _NEEDED]
    for file in _OPTIONAL:
        fetch(file, needed=False)
    # The weights come last, so that a cache that has them has the whole model.
    for file in WEIGHTS:
        if fetch(file, needed=file == WEIGHTS[-1]):
            break
    return Path(str(paths[0])).parent


def _reach_hub(name: str) -> None:
    """Raise soon if the hub does not offer the model. Its client would retry each file for half a minute."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    url, deadline = hf_hub_url(name, _NEEDED[0]), time.monotonic() + _RETRY_FOR
    while True:
        try:
            get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
            return
        except Exception as error:
            hub_is_busy = _status(_first_cause(error)) in (429, 500, 502, 503, 504)
            if not hub_is_busy or time.monotonic() >= deadline:
                raise
            time.sleep(1)


def _first_cause(error: BaseException) -> BaseException:
    """Return the error that the others wrap. The outer ones say only that something went wrong."""
    while error.__cause__:
        error = error.__cause__
    return error


def _status(error: BaseException) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _way_out(cause: BaseException) -> str:
    if type(cause).__name__ == "OfflineModeIsEnabled":
        return "Unset HF_HUB_OFFLINE, or set MB_SEMANTIC_MODEL to a model's folder"
    if type(cause).__name__ == "HFValidationError" or _status(cause) in _NOT_ON_HUB:
        return _OTHER_MODEL
    if isinstance(cause, OSError) and (cause.filename or cause.errno in (errno.ENOSPC, errno.EDQUOT)):
        return "Set HF_HOME to a folder that you can write to, on a disk with free space"
    if "socksio" in str(cause):
        proxies = " and ".join(_variables_set(_PROXY_VARIABLES)) or "the SOCKS proxy"
        return f"Unset {proxies}, or {faults.how_to_install('socksio')}"
    if "CERTIFICATE_VERIFY_FAILED" in str(cause):
        return "If a proxy signs your traffic, name its authority's certificate in SSL_CERT_FILE"
    suspects = ", ".join(["the network", *_variables_set(_PROXY_VARIABLES + _OTHER_VARIABLES)])
    return f"Check {suspects}, and run `git mem reindex` again"


def _variables_set(prefixes: tuple[str, ...]) -> list[str]:
    """Return only the variables' names, since a value may hold a password."""
    return [name for name, value in os.environ.items() if value and name.upper().startswith(prefixes)]
