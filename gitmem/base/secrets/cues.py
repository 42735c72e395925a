"""Cues: the words which say that a value is a secret, and the words which say that it is something else."""

import re

# The kinds of cue, by what a value must look like to be taken for the secret.
PASSWORD = "password"  # anything that a person might choose
TOKEN = "token"  # anything but an ordinary word
KEY = "key"  # only something random, since these words have other meanings too
LOGIN = "login"  # a password that follows a user's name


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FOREIGN_PASSWORDS = word_set(
    "парол passwort kennwort contraseña senha wachtwoord hasło lösenord 密码 密碼 パスワード 비밀번호"
) | {"mot de passe", "p/w"}
_FOREIGN_TOKENS = word_set("токен ключ секрет schlüssel clave chave clé 密钥 令牌 トークン キー")
_PASSWORD_ENDINGS = ("password", "passwords", "passwd", "passphrase", "passcode", "pwd", "pw", "psk")
_PASSWORDS = word_set("pword pswd passw masterauth mnemonic")
_OTHER_PASSES = word_set(
    "bypass compass surpass overpass underpass encompass trespass multipass lowpass highpass"
)
_SERVICES = word_set("admin database db ftp mail mysql proxy redis root smtp ssh store sudo user wifi")
_TOKEN_ENDINGS = ("secret", "token", "apikey", "secretkey", "accesskey", "privatekey", "authkey", "privkey")
_KEYS = word_set(
    "key keys tokens secrets authorization bearer pat salt pepper seed hmac jwt signing appid cookie iv"
)
_LOGINS = word_set(
    """auth authenticate connect connection cred credential credentials creds login logins logon signin ssh
    wifi"""
)
_SECRET_KEYS = word_set(
    """access account admin api app auth client consumer deploy encryption licence license master preshared
    private recovery role secret service shared signing subscription unseal"""
)
# The words that make a key, a token or a secret after them one that opens nothing.
_HARMLESS = {
    "key": word_set(
        """cache dedup foreign gpg host idempotency lookup object partition pgp primary pub public
        publishable recv row sort unique"""
    ),
    "token": word_set("bos cancellation continuation design eos next pad page unexpected unk"),
    "secret": word_set("existing pull tls"),
}
# Words for the things that look as random as a key does.
IDENTIFIERS = word_set(
    """address arn base64 certificate checksum cid commit cursor digest etag fingerprint guid h1 hash id ids
    integrity md5 nonce ref revision sha sha1 sha256 sha384 sha512 signature thumbprint trace uid uuid"""
)
# After a cue, these make a name say something about a secret, in place of holding one.
ABOUT = IDENTIFIERS - {"base64"} | word_set(
    """age alg algorithm budget count dir domain encoding encryption endpoint error expiration expires
    expiry field file form format hashed hasher hashing header issuer label len length lifetime limit
    location manager max message method min mode name page path pattern policy prefix project prompt
    provider regex region reset rotation scope size source stdin strength timeout ttl type uri url usage var
    version contract"""
)
# Words that hold a sentence together, and so are seldom in a passphrase.
GRAMMAR = word_set(
    """a an and are as at be been but by can cannot could do does for from has have i if in into is it its
    may must no not of on only or per please see should since so than that the their them then there these
    they this to use via was we were what when where which while will with without would you your"""
)
# One of these is in every cue that can make a secret of a value that is not random.
_HINTS = (
    *word_set("pass pw psw psk phrase mnemonic secret token key auth salt pin cred connect ssh wifi"),
    *("admin", "root", "@", "login", "logon", "log in", "logged in", "signin", "sign in"),
    *_FOREIGN_PASSWORDS,
)


def may_speak_of_secrets(text: str) -> bool:
    return any(map(text.lower().__contains__, _HINTS))


def in_english(text: str) -> str:
    """Return the text with the cues of other languages translated."""
    text = text.replace("PIN for ", "password for ")  # any other pin may be a chip's or a version's
    for foreign_words, english in ((_FOREIGN_PASSWORDS, " password "), (_FOREIGN_TOKENS, " key ")):
        for word in foreign_words:
            text = text.replace(word, english).replace(word.capitalize(), english)
    return text


def is_passphrase(words: list[str]) -> bool:
    """Return whether these are four or more words that make no sentence."""
    are_plain = all(word.isalpha() and not word.endswith(("ed", "ing", "ly")) for word in words)
    return len(words) >= 4 and are_plain and GRAMMAR.isdisjoint(words)


def words_in(text: str) -> list[str]:
    """Return the words of prose or code in lower case, with `dbPassword` and `DB_PASSWORD` as two each."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]++\d*+|[A-Z]+(?![a-z])\d*+|\d++", text)]


def cue_in(word: str, previous: str) -> str:
    """Return the kind of cue that a word is after the previous one, or an empty string."""
    word = word.rstrip("0123456789")
    if word.endswith(_PASSWORD_ENDINGS) or word in _PASSWORDS:
        return PASSWORD
    if word == "phrase" and previous in ("pass", "seed", "recovery"):
        return PASSWORD
    if word == "pass":
        return PASSWORD if previous in _SERVICES else KEY
    if word.endswith("pass") and word not in _OTHER_PASSES:
        return PASSWORD
    if is_harmless(word, previous):
        return ""
    if word.endswith(_TOKEN_ENDINGS) or (word == "key" and previous in _SECRET_KEYS):
        return TOKEN
    if word in _KEYS or (word == "code" and previous in ("recovery", "backup", "access")):
        return KEY
    return LOGIN if word in _LOGINS or (word == "in" and previous in ("log", "logged", "sign")) else ""


def is_harmless(word: str, previous: str) -> bool:
    return previous in _HARMLESS.get(word.removesuffix("s"), ())
