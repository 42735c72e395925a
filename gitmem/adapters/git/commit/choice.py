"""Which engine makes a commit: pygit2, unless git would do something that libgit2 does not."""

import os
import re
from pathlib import Path

from gitmem.adapters.git.command import Git, join_names, split_names
from gitmem.adapters.git.commit import by_cli
from gitmem.adapters.git.commit.survey import FolderStatus
from gitmem.adapters.git.engine import reason_for_cli

_MANAGED_MARK = b"# gitmem: managed hook"
_HOOKS = (
    "pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "reference-transaction",
    "post-index-change",
)  # fmt: skip
_OFF = "(false|no|off|0|)"
_CONFIG = (
    (rf"commit\.gpgsign(?!\n{_OFF}$)(\n.*)?", "signing"),
    (rf"hook\.(?!gitmem-).*\.event\n({'|'.join(_HOOKS)})", "commit hooks"),
    (r"i18n\.commitencoding\n.*", "commit encoding"),
    (rf"core\.(filemode|symlinks)\n{_OFF}", "file modes"),
    (r"core\.sharedrepository(\n.*)?", "shared repository"),
)
_CONVERSIONS = ("filter", "working-tree-encoding", "ident")
# The signature and size of each index extension that libgit2 drops or cannot read.
_EXTENSIONS = re.compile(rb"(?:UNTR|FSMN|EOIE|IEOT)(....)", re.DOTALL)


def commit_paths(survey: FolderStatus, paths: list[str], subject: str) -> tuple[str, str]:
    """Commit these files as they are in the worktree. Returns the commit and the engine's name."""
    reason = (
        reason_for_cli(survey.worktree)
        or _configured(survey.git)
        or _empty_email(survey.git)
        or _hook_files(survey.git)
        or _conversions(survey, paths)
        or _index_extensions(survey.worktree.git_dir / "index")
    )
    if not reason:
        from gitmem.adapters.git.commit import by_pygit2  # slow to import

        if repository := by_pygit2.open_repository(survey):
            return by_pygit2.commit(repository, survey, paths, subject), "pygit2"
    return by_cli.commit(survey, paths, subject), f"git CLI ({reason or 'pygit2 cannot open it'})"


def _configured(git: Git) -> str | None:
    rows = split_names(git.run("config", "-z", "--get-regexp", r"^(commit|hook|i18n|core)\.", check=False))
    for pattern, reason in _CONFIG:
        if any(re.fullmatch(pattern, row, re.IGNORECASE) for row in rows):
            return reason
    return None


def _empty_email(git: Git) -> str | None:
    identities = (git.text("var", f"GIT_{role}_IDENT") for role in ("AUTHOR", "COMMITTER"))
    return "empty email" if any("<>" in identity for identity in identities) else None


def _hook_files(git: Git) -> str | None:
    found = git.run("rev-parse", "--path-format=absolute", "--git-path", "hooks")
    folder = Path(os.fsdecode(found).removesuffix("\n"))
    for hook in (folder / name for name in _HOOKS):
        if hook.is_file() and os.access(hook, os.X_OK):
            wraps_another = os.path.lexists(f"{hook}.before-gitmem")
            if wraps_another or _MANAGED_MARK not in hook.read_bytes():
                return "commit hooks"
    return None


def _conversions(survey: FolderStatus, paths: list[str]) -> str | None:
    """pygit2 stores the bytes as they are, so git takes any file that it might convert."""
    report = survey.git.run("check-attr", "-z", "--stdin", *_CONVERSIONS, stdin=join_names(paths))
    if set(report.split(b"\0")[2::3]) - {b"unspecified", b"unset"}:
        return "filters"
    present = (survey.worktree.root / path for path in paths if survey.exists(path))
    if any(not file.is_symlink() and b"\r\n" in file.read_bytes() for file in present):
        return "line endings"
    return None


def _index_extensions(index: Path) -> str | None:
    """The same letters in a file's name are followed by text, which is far too large as a size."""
    content = index.read_bytes() if index.exists() else b""
    if any(found.end() + int.from_bytes(found[1]) < len(content) for found in _EXTENSIONS.finditer(content)):
        return "index extensions"
    return None
