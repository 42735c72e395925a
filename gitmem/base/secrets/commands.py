"""Passwords on a command line, where only the program says what a short option or an argument means."""

import re
from collections.abc import Iterator

from gitmem.base.secrets.values import JUDGED_LENGTH, is_literal, looks_like_password, looks_random, value_at
from gitmem.base.text import Span

_USER_AND = r"""(?P<open>["']?)[^\s:%,"']{0,128}+"""
# Programs, and what leads up to a value that is a password whatever it looks like.
_CERTAIN = (
    ("curl", r"""\s(?:-[A-Za-z]{0,4}[uU] ?|--(?:proxy-)?user[ =])(?P<open>["']?)[^\s:"']{0,128}+:"""),
    ("mysql|mariadb", r" -p(?=\S)"),
    ("sshpass", r"(?<=sshpass) -p ?"),
    ("docker login|az login", r" -p "),
    ("redis-cli", r" -a "),
    ("smbclient|rpcclient", rf" -U ?{_USER_AND}%"),
    ("openssl", r" pass:"),
)
# Programs, and what leads up to a value that is a password if it looks like one.
_LIKELY = (
    (" -u | -U |--user|login|usermod", r" -[pP] ?"),
    ("zip |7z|rar |sqlcmd|mosquitto_", r" -[pP] ?"),
    ("ldap|-password", r" -w ?"),
    ("ssh-keygen", r" -[NP] ?"),
    ("openssl", r" -[kK] "),
    ("redis-cli", r" (?i:auth) (?:[a-z]++ )?"),
    ("http -|https -|lftp", rf" (?:-a|--auth|-u) {_USER_AND}[:,]"),
    ("sqlplus|expdp|impdp", r" \w{1,64}+/(?=[^\s]{1,128}@)"),
    ("freerdp", r" /p:"),
    ("htpasswd", r" (?=\S{1,128}+ ?$)"),
    ("net user|add_user|change_password", r"(?<=user|word) \S{1,64}+ "),
    ("net use ", r" "),
    ("SecureString", r"(?<=String) (?:-String )?"),
    ("IDENTIFIED", r" BY "),
    ("snmp", r" (?:-[cAX]|community) "),
)
_REST_OF_COMMAND = r"(?:[^\n|·\\&;]|[&;](?![&\s])|\\\n?)*+"
# Commands that read a secret from a pipe.
_READERS = ("sudo -S", "sudo -kS", "chpasswd", "sudo passwd", "-stdin", "--with-token", "kinit", "-fd 0")
# Commands that are often given one in that way.
_LIKELY_READERS = ("| base64", " secret ", " secrets ", "passwd", " login")
_PIPED = (
    r"""\b(?:yes|echo(?: -[ne]++)?|printf(?: ["']?%s(?:\\n)?["']?)?) ["']?(?:\w{1,32}+:)?"""
    r"""([^\s"'|\\]{4,256}+)[^\s|]{0,256}+ ?\|(?=([^\n|·]{1,200}))"""
)


def secrets_in_commands(text: str) -> Iterator[Span]:
    for table, is_password in ((_CERTAIN, is_literal), (_LIKELY, _could_be_secret)):
        for programs, lead in table:
            for program in filter(text.__contains__, programs.split("|")):
                for start, end in _values_after(text, program, lead):
                    if is_password(text[start:end][:JUDGED_LENGTH]):
                        yield start, end
    if ("|" in text or "<<<" in text) and any(reader in text for reader in _READERS + _LIKELY_READERS):
        for piped in re.finditer(_PIPED, text):
            value, command = piped[1], f"|{piped[2]}"
            is_certain = any(reader in command for reader in _READERS) and is_literal(value)
            is_likely = any(reader in command for reader in _LIKELY_READERS) and " -d" not in command
            if is_certain or (is_likely and _could_be_secret(value)):
                yield piped.span(1)
        for given in re.finditer(r"""<<< ?["']?([^\s"']{4,256}+)""", text):
            if _could_be_secret(given[1]):
                yield given.span(1)


def _could_be_secret(value: str) -> bool:
    return looks_like_password(value) or looks_random(value)


def _values_after(text: str, program: str, lead: str) -> Iterator[Span]:
    """Yield the value after each match of the lead, between the program and the end of its command."""
    position = command_end = 0
    while (at := text.find(program, command_end)) >= 0:
        rest = re.compile(_REST_OF_COMMAND).match(text, at + len(program))
        assert rest, "the pattern matches an empty string"
        command_end = rest.end()
        for found in re.compile(lead).finditer(text, at, command_end):
            if found.end() < position:
                continue
            quote = found.groupdict().get("open")
            spaced = quote and re.compile(rf"[^\n·{quote}]++(?={quote})").match(text, found.end())
            start, position = spaced.span() if spaced else value_at(text, found.end(), len(text))[0]
            if "@" in found.re.pattern:  # the server's name follows the password
                position = max(start, text.rfind("@", start, position))
            yield start, position
