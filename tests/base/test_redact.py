"""Fake secrets are built at run time, so that no line here looks like a real key."""

import base64
import json
import random
import string
import textwrap
import uuid

import pytest

from gitmem.base.redact import REDACTED, redact

ALPHANUMERIC = string.ascii_letters + string.digits
BEGIN, END = (f"-----{edge} RSA PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))


def noise(rng, length, alphabet=ALPHANUMERIC):
    return "".join(rng.choices(alphabet, k=length))


def password(rng):
    return noise(rng, 3) + rng.choice(string.digits) + noise(rng, rng.randint(4, 30)) + "q"


def bullet(request):
    return f'- 09:14 — User: "{request}" · tools: Bash · files: a.py · ok\n- 09:15 — User: "next" · ok\n'


def key_lines(rng):
    return textwrap.wrap(base64.b64encode(rng.randbytes(rng.randrange(200, 400, 3))).decode(), 64)


# The prefix and the shortest length after it.
VENDORS = {
    "sk-": 20, "sk-ant-api03-": 40, "sk-proj-": 40, "sk-or-v1-": 40, "ghp_": 20, "gho_": 20, "ghu_": 20,
    "ghs_": 20, "ghr_": 20, "github_pat_": 22, "xoxb-": 10, "xoxa-": 10, "xoxp-": 10, "xoxr-": 10,
    "xoxs-": 10, "AIza": 30, "hf_": 30, "npm_": 30, "pypi-": 20, "sk_live_": 10, "sk_test_": 10,
    "rk_live_": 10, "whsec_": 16, "glpat-": 20, "GOCSPX-": 20, "ya29.": 20, "gsk_": 30, "shpat_": 30,
}  # fmt: skip


def vendor_keys(rng):
    yield from (prefix + noise(rng, length + rng.choice([0, 25])) for prefix, length in VENDORS.items())
    yield rng.choice(["AKIA", "ASIA"]) + noise(rng, 16, string.ascii_uppercase + string.digits)
    yield f"SG.{noise(rng, 22)}.{noise(rng, 43)}"
    yield f"eyJ{noise(rng, 17)}.eyJ{noise(rng, 30)}.{noise(rng, 20)}-_{noise(rng, 20)}"


# § stands for the secret.
PLACES = r"""
OPENAI_API_KEY=§
export GITHUB_TOKEN="§"
SECRET_KEY_BASE=§ rails s
API_KEY_PROD: §
NEXT_AUTH_SECRET=§
PGPASSWORD=§ psql
DB_PASS=§
{ user: "me", pass: "§" }
ENV APP_SECRET §
password: §
**Password:** §
my password is §, thanks
API key: §
{"api_key": "§", "model": "small"}
{"apiKey":"§","n":1}
{\"client_secret\": \"§\"}
{'token' => '§'}
const accessToken = `§`;
password: str = "§"
config["secret"] = "§"
connect(user="u", password="§")
token := "§"
aws_secret_access_key = §
//registry.example.invalid/:_authToken=§
X-Api-Key: §
Server=db;Password=§;Database=app
<password>§</password>
login --password § --verbose
login --token=§
login --api-key '§'
curl -s -u admin:§ https://example.invalid
curl --user 'admin:§' example.invalid
mysql -u root -p§ app
sshpass -p § ssh -p 22 host
https://example.invalid/a?access_token=§&page=2
mongodb+srv://u:§@db.example.invalid/x
redis://:§@localhost:6379/0
smtp://me@example.invalid:§@mail.example.invalid
root:§@tcp(db:3306)/app
Authorization: Basic §
machine example.invalid login me password §
ALTER USER app WITH PASSWORD '§';
CREATE USER app IDENTIFIED BY '§';
az login -u app -p § --tenant t
-H "Authorization: Bearer §"
""".strip().splitlines()

ORDINARY = r"""
task-management-dashboard-redesign
docs/risk-assessment-for-the-new-billing-flow.md
sk-learn-compatible-estimator-interface
pypi-publish-workflow-for-releases
npm_config_registry and hf_hub_download
max_tokens: 4096
MAX_TOKENS=100000000
"input_tokens": 123456789
token = get_token()
token = tokens[0]
token = os.environ["API_TOKEN"]
apiKey: process.env.API_KEY
connect(password=db_password, token=token)
secret = base64.b64decode(raw)
password: string
password: Optional[str] = None
if token == "identifier":
API_KEY=$OPENAI_API_KEY
API_KEY="${OPENAI_API_KEY}"
token: ${{ secrets.NPM_TOKEN }}
API_KEY=<your-key>
API_KEY=phc_your_key
password: ********
the token: expired yesterday
the password is required
Password: must be long
Two-pass: summarize first
Bearer authentication
Authorization: Basic authentication
TOKEN_URL=https://example.invalid/oauth2/token
PASSWORD_FILE=/run/secrets/db
PWD=/home/me/app2
tokenizer: cl100k_base
credentials: 'same-origin'
auth/password:12:line1
CACHE_KEY=linux-node20-dependencies
NEXT_PAGE_TOKEN=page0000002
primary_key: customer_id2
author: someone1234
docker login --password-stdin example.invalid
use --token to sign in
git@example.invalid:team/app.git
ssh://git@example.invalid:22/app.git
http://localhost:3000/@vite/client
http://localhost:3000 belongs to me@example.invalid
postgres://app:${DB_PASSWORD}@db/app
docker run -u 1000:1000 -p 80:80 image
""".strip().splitlines()

CONTEXTS = ["§", "use § here", "one\n§\ntwo", "(§)", "`§`", "ключ §", "键：§ 好", bullet("§")]


@pytest.mark.parametrize("place", PLACES)
def test_only_the_secret_goes(place):
    rng = random.Random(place)
    for context in CONTEXTS * 5:
        template = context.replace("§", place)
        expected = template.replace("§", REDACTED)
        assert redact(template.replace("§", password(rng))) == expected
        assert redact(expected) == expected


@pytest.mark.parametrize("context", [*CONTEXTS, "x=§&y=1", "§.", r"one\n§\ntwo", "a%3D§", "是§。"])
def test_vendor_keys_go_whole(context):
    rng = random.Random(context)
    for _ in range(10):
        for key in vendor_keys(rng):
            assert redact(context.replace("§", key)) == context.replace("§", REDACTED)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("db_password='§' next", "two words"),
        ('{"password": "§", "a": "b"}', r"with \" inside"),
        ("password: §", "swordfish"),
        ("password: §", "Tr0ub4dor&3"),
        ("password: §", "пароль123"),
        ("PASSWORD=§", "a1" * 500),
        ("MY_TOKEN=§", "onlyletters"),
        ("MAPS_KEY=§", "a1" * 10),
        ("MY_TOKEN=§", "1234567890"),
        ('password="§', "never0closed"),
        ("curl -u 'me:§' host", "two words"),
        ("postgres://u:§@db/app", "postgres"),
        ("postgres://u:§@db/app?owner=me@example.invalid", "p@ss@w0rd"),
        ("postgres://u:§@db/app", "a/b#c?d:e!"),
        ("https://§@example.invalid/app.git", "a1" * 20),
        ("Bearer §", "x.y-z" * 4),
        ('<add key="ApiKey" value="§" />', "a1" * 8),
        ("- name: API_TOKEN\n  value: §", "a1" * 8),
        ('{"auth": "§"}', "a1" * 12),
        ("here's the key: §", "A1b" * 8),
        ("https://hooks.slack.com/services/§", "T0/B0/" + "a1" * 12),
        ("https://example.invalid/blob?sv=1&sig=§&se=2", "a1%2B" * 6),
    ],
)
def test_awkward_values(template, secret):
    assert redact(template.replace("§", secret)) == template.replace("§", REDACTED)


@pytest.mark.parametrize("template", ["x://u:§@db/app", "password='§'", "DB_PASSWORD=§ run"])
def test_passwords_with_punctuation(template):
    rng = random.Random(template)
    for _ in range(300):
        secret = "p4" + "".join(noise(rng, 2) + rng.choice("!#$%*+-.:=@^_~()") for _ in range(3)) + "z"
        assert redact(template.replace("§", secret)) == template.replace("§", REDACTED)


@pytest.mark.parametrize("gap", ["\n", "\r\n", " ", r"\n", "\n    ", "\n> "])
def test_private_keys(gap):
    rng = random.Random(gap)
    for headers in ([], ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", ""]) * 20:
        template = bullet(gap.join([BEGIN, "§", END]))
        expected = template.replace("§", REDACTED)
        assert redact(template.replace("§", gap.join(headers + key_lines(rng)))) == expected
        assert redact(expected) == expected


@pytest.mark.parametrize("gap", ["\n", " ", r"\n"])
@pytest.mark.parametrize(
    "after", ["", "\nThen fix it", "\nREADME\n", "\n" + "0a" * 20, "\nDEBUG=1", '" · ok\n- 09:15 — User: "x"']
)
def test_an_unterminated_key_leaves_what_follows(gap, after):
    body = gap.join(key_lines(random.Random(1))[:3])
    assert redact(BEGIN + gap + body + after) == BEGIN + gap + REDACTED + after
    assert redact(BEGIN + gap + after) == BEGIN + gap + after


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays(text):
    for context in CONTEXTS:
        assert redact(context.replace("§", text)) == context.replace("§", text)


def test_generated_ordinary_text_stays():
    rng = random.Random(2)
    words = ["task", "token", "password", "secret", "key", "disk", "bearer", "the", "reset", "api", "flow"]
    makers = [
        lambda: rng.choice(words),
        lambda: rng.choice("-_/").join(rng.choices(words, k=rng.randint(2, 4))) + ".py",
        lambda: "commit " + rng.randbytes(20).hex(),
        lambda: "id " + str(uuid.UUID(int=rng.getrandbits(128))),
        lambda: json.dumps({"max_tokens": rng.randrange(10**9)}),
        lambda: rng.choice(ORDINARY) + "\n",
    ]
    for _ in range(1000):
        text = " and ".join(rng.choice(makers)() for _ in range(6))
        assert redact(text) == text


def test_any_text_is_settled_by_one_call_and_keeps_its_log_line():
    rng = random.Random(3)
    pieces = [
        *("password", "API_TOKEN", "--token ", "Bearer ", "curl -u a:", "mysql -p", "x://u:", "@h", "sk-"),
        *("=", ": ", ":", " ", '"', "'", "`", "\\", "\\n", ",", "&", ".", "…", "(", ")", "<", REDACTED),
        *("abc", "hunter22", "A1b2" * 6, "password=", 'password="', "secret: '", BEGIN),
        *(
            " is ",
            " the password",
            "login ",
            " / ",
            "commit ",
            "Tr0ub4dor",
            "|",
            "echo ",
            " | sudo -S",
            "-u x -p ",
        ),
    ]
    for _ in range(5000):
        request = "".join(rng.choices(pieces, k=rng.randint(1, 10)))
        once = redact(request)
        assert redact(once) == once, request
        line = redact(bullet(once))
        assert line.endswith(bullet("§").split("§")[1]), request
        assert redact(line) == line, request


# § stands for any secret: a chosen password, or a random key.
SAID = r"""
Secret access key: §
AWS Secret Access Key [None]: §
the password for the staging database is §.
I changed the password to § and it still fails
§ is the root password
the admin login is root / §
Here is the API key:⏎§
Passwort: §
password:␣§
password = “§”
<apiKey>§</apiKey>
Authorization: ApiKey §
ALTER USER app PASSWORD '§';
echo '§' | sudo -S apt update
passwords:⏎  grafana: §
echo -n '§' | base64
mongosh -u admin -p § shop
smtp.login("ann", "§")
os.getenv("DB_PASSWORD", "§")
| Service | Password |⏎|---|---|⏎| grafana | § |
web_1  | 09:14:03 INFO connecting with password §
""".strip().splitlines()


@pytest.mark.parametrize("form", SAID)
def test_a_value_near_a_cue_is_judged_by_its_looks(form):
    rng, form = random.Random(form), form.replace("⏎", "\n").replace("␣", "\xa0")
    for secret in ("Tr0ub4dor", "Summer.Winter22", "Falcon#2031", noise(rng, 39), rng.randbytes(16).hex()):
        assert redact(form.replace("§", secret)) == form.replace("§", REDACTED)


@pytest.mark.parametrize(
    "text",
    [
        "Reset password: broken on Safari",
        "test_reset_password: FAILED",
        "The token is SHA256-signed",
        "AWS_SECRET_REGION=us-east-1",
        "cd mysql && mkdir -pv data",
        "branch sk-1234-fix-login-redirect-loop",
        "--- PASS: TestE2E_BasicWorkflow (14.25s)",
        "the password manager is KeePassXC2",
        "the token broke in commit {hex}",
        "cache key: {hex}",
        "api_key_id: {random}",
        "public key: {random}",
        "https://example.invalid/d/{random}/edit",
        "-----BEGIN CERTIFICATE-----\n{random}{random}\n{random}\n-----END CERTIFICATE-----",
    ],
)
def test_look_alikes_stay(text):
    rng = random.Random(text)
    for _ in range(20):
        filled = text.format(hex=rng.randbytes(20).hex(), random=noise(rng, 32))
        assert redact(filled) == filled


def test_nearly_every_random_key_is_found_with_no_cue():
    rng = random.Random(4)
    texts = [f"here you go: {noise(rng, rng.randint(32, 48))}" for _ in range(500)]
    assert sum(redact(text) == f"here you go: {REDACTED}" for text in texts) >= 490


@pytest.mark.parametrize("prefix", ["-", "+", "web_1  | ", "2026-01-02T09:14:03Z INFO ", "key.pem:12:", "# "])
def test_private_keys_whose_lines_have_a_prefix(prefix):
    rng = random.Random(prefix)
    for _ in range(20):
        lines = key_lines(rng)
        left = redact("\n".join(prefix + line for line in [BEGIN, *lines, END]) + "\nThen fix it")
        assert not any(line in left for line in lines)
        assert left.startswith(prefix + BEGIN) and left.endswith(f"{END}\nThen fix it")


@pytest.mark.parametrize(
    "form",
    [
        "the passphrase for the gpg key is §",
        "password to my ssh key: §",
        "PIN for the keystore is §, alias upload",
        "Client secret (expires in May): §",
        'connect("shop", "§")  # name, password',
    ],
)
def test_a_cue_reaches_past_its_owner_an_aside_or_the_code(form):
    assert redact(form.replace("§", "Maple" + "Tiger427")) == form.replace("§", REDACTED)


@pytest.mark.parametrize("text", ["token = tokens[i+1]", "password = args[last-2]"])
def test_a_subscript_with_a_sum_stays(text):
    assert redact(text) == text
