"""The command `completion`."""

import click
from click.shell_completion import ShellComplete

from gitmem.apps.cli.terminal import say, say_all

# Git's own completion calls the functions by these names, so `git mem` and `git-mem` both complete.
_SCRIPTS = {
    "bash": """\
_git_mem() {
    local IFS=$'\\n' at=1
    while [[ $at -lt $COMP_CWORD && ${COMP_WORDS[at-1]} != *mem ]]; do at=$((at + 1)); done
    COMPREPLY=($(git-mem completion bash -- "${COMP_WORDS[@]:at:COMP_CWORD-at+1}"))
    [[ ${COMP_WORDS[0]} == *git-mem ]] || COMPREPLY=("${COMPREPLY[@]/%/ }")  # git turns the space off
}
complete -o default -F _git_mem git-mem""",
    "zsh": """\
_git-mem() { compadd -- ${(f)"$(git-mem completion zsh -- "${(@)words[2,CURRENT]}")"} || _files }
compdef _git-mem git-mem""",
    "fish": """\
function __git_mem_words
    set -l words (commandline -opc)
    git-mem completion fish -- $words[(math (contains -i mem $words; or echo 1) + 1)..] "$(commandline -ct)"
end
complete -c git-mem -a '(__git_mem_words)'
complete -c git -n '__fish_seen_subcommand_from mem' -a '(__git_mem_words)'""",
}


@click.command()
@click.argument("shell", type=click.Choice(list(_SCRIPTS)))
@click.argument("words", nargs=-1)
@click.pass_context
def completion(context: click.Context, shell: str, words: tuple[str, ...]) -> None:
    """Print the script that completes commands in your shell.

    Load it from your shell's start-up file. With WORDS, it prints what may complete the last of them.

    Example: eval "$(git mem completion bash)"
    """
    if not words:
        say(_SCRIPTS[shell])
        return
    completer = ShellComplete(context.find_root().command, {}, "git mem", "")
    found = completer.get_completions(list(words[:-1]), words[-1])
    say_all(item.value for item in found if item.type == "plain")
