import json
import random
import string
import subprocess
import sys

import pytest

from tests.secrets.test_kinds import KINDS
from vlk.secrets.redact import is_secret_file, names_secret_file, redact

MARK = "[REDACTED]"


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length - 1)) + "7"


HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"
TOKENS = [
    *(f"gh{kind}_{made_up(36)}" for kind in "pousr"),
    *(prefix + "-" + made_up(48) for prefix in ("sk", "sk-proj", "sk-ant-api03", "glpat", "GOCSPX", "xai")),
    *(prefix + "_" + made_up(40) for prefix in ("github_pat", "sk_live", "rk_live", "sk_test", "whsec", "npm", "hf")),
    *(prefix + "_" + made_up(64, HEX) for prefix in ("gsk", "shpat", "dop_v1", "dckr_pat")),
    *(prefix + made_up(16, UPPER) for prefix in ("AKIA", "ASIA")),
    *(prefix + made_up(35) for prefix in ("AIza", "ya29.", "pypi-Ag", "hvs.", "xoxb-12345-", "xapp-1-")),
    "SG." + made_up(22) + "." + made_up(43),
    "SK" + made_up(32, HEX),
    "4b1d" + made_up(38),
    "API-" + made_up(26, UPPER),
    "v1.0-" + made_up(24, HEX) + "-" + made_up(146, HEX),
    *(f"{prefix}Qx/{made_up(90)}" for prefix in ("fm2_", "glc_", "ops_eyJ")),
    "AGE-SECRET-KEY-" + made_up(58, UPPER),
    "eyJ" + made_up(20) + ".eyJ" + made_up(40) + "." + made_up(43),
]
# Each holds § where the secret goes.
PASSWORD_PLACES = [
    "DB_PASSWORD=§",
    "export PGPASSWORD='§'",
    "MYSQL_PWD=§ mysql",
    "SMTP_PASS=§",
    "GITHUB_TOKEN=§",
    "password=§",
    "host=db password=§ user=app",
    'password = "§"',
    'password: str = "§"',
    "connect(user='app', password='§')",
    'config["password"] = "§"',
    ":password => '§'",
    '{"user": "app", "password": "§"}',
    '{"clientSecret":"§"}',
    r"{\"password\": \"§\", \"user\": \"app\"}",
    "<password>§</password>",
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "Server=db;Uid=sa;Pwd=§;",
    "postgresql://app:§@db:5432/app",
    "redis://:§@cache:6379",
    "https://example.com/login?user=a&password=§&next=1",
    "tool --password § --user app",
    "tool --api-key=§",
    "curl -s -u app:§ https://example.com",
    "curl https://example.com --user 'app:§'",
    "mysql -u root -p§ shop",
    "sshpass -p § ssh -p 22 box",
    "docker login -u app -p § registry.example.com",
    "redis-cli -h cache -a § ping",
    "CREATE USER app WITH PASSWORD '§';",
    "CREATE USER app IDENTIFIED BY '§';",
    "alter user app identified by §;",
    "- name: DB_PASSWORD\n  value: §",
]
TOKEN_PLACES = [
    "aws_secret_access_key = §",
    "aws configure set aws_secret_access_key §",
    "STRIPE_KEY=§",
    "API_KEY_TOKEN=§",
    "SECRET_KEY_BASE=§",
    "token: §",
    "tool --token §",
    "api_key='§'",
    "const apiKey = `§`;",
    "//registry.example.com/:_authToken=§",
    '{"auth": "§"}',
    "Authorization: Bearer §",
    "authorization: Basic §",
    "Authorization: §",
    "{'Authorization': 'Token §'}",
    "curl -H 'X-Api-Key: §' https://example.com",
    "PRIVATE-TOKEN: §",
    "https://§@example.com/repo.git",
    "https://example.com/v1?key=§&q=1",
    "https://example.com/blob?sv=2024&sig=§",
    "AccountName=shop;AccountKey=§;EndpointSuffix=example.com",
    "https://hooks.slack.com/services/§",
    "https://discord.com/api/webhooks/1234/§",
]
WHOLE_LINES = [
    "  password: §",
    "+password = §",
    "machine example.com login app password §",
    "machine example.com\n  login app\n  password §",
]
SURROUNDINGS = ["¤", "before\n¤\nafter", "İ 한글 ¤ \ud800", "a\r\n¤\r\nb", "\x00 ¤\n"]
ORDINARY = [
    "commit " + made_up(40, HEX),
    "sha256:" + made_up(64, HEX),
    "id=123e4567-e89b-12d3-a456-426614174000",
    "/home/dev/shop/src/auth/token.py:41: in refresh",
    "tests/test_auth.py::test_password_reset FAILED",
    "tests/test_auth.py::test_password FAILED",
    "FAILED tests/test_a.py::test_bad_token - AssertionError: 401",
    "--- PASS: TestLogin2 (0.00s)",
    "KeyError: 'token'",
    "KeyError: 'password'",
    "unexpected token: ')'",
    "SyntaxError: Unexpected token 'export'",
    "token = get_token()",
    "token = base64.b64encode(raw)",
    "password: str",
    "password: Optional[str] = None",
    "password: String,",
    "def load(path, password=None):",
    "private_key: ed25519.Ed25519PrivateKey",
    "password = base64.b16encode(raw)",
    "password = new_password",
    "access_token = token",
    "max_tokens=100",
    "token=100",
    "TOKEN=$TOKEN",
    'PASSWORD="${DB_PASSWORD}"',
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "Authorization: Bearer $TOKEN",
    'headers = {"Authorization": f"Bearer {token}"}',
    "login(user=user, password=password)",
    "password = self.password",
    'SECRET_KEY = os.environ["SECRET_KEY"]',
    "apiKey: process.env.API_KEY,",
    'password = input("Password: ")',
    'if password == "":',
    "password: This field is required.",
    'FATAL: password authentication failed for user "app"',
    "Access denied for user 'root'@'localhost' (using password: YES)",
    "usage: tool [--password PASSWORD] [--token TOKEN]",
    "error: --password is required",
    "docker login --password-stdin",
    "docker run -u 1000:1000 -p 8080:80 mysql",
    "mysql -u root -p shop",
    "ssh://git@example.com:22/shop.git",
    "http://localhost:4873/@scope/name",
    "postgresql://app:${PASSWORD}@db/app",
    "PWD=/home/dev/shop",
    "sorted(rows, key=lambda row: row[0])",
    "id = AutoField(primary_key=True)",
    "cache_key = 'users-2024-v2'",
    "task-runner-for-the-nightly-build-2",
    "sk-learn-compatible-estimators",
    "npm_config_registry",
    "auth: failed",
    "Cookie: $COOKIE",
    'HEADER = "-----BEGIN PRIVATE' + ' KEY-----"\nreturn text.startswith(HEADER)',
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:10])
def test_a_vendor_token_goes_wherever_it_stands(token):
    for place in [*SURROUNDINGS, 'x("¤")', r"one\n¤\ntwo", "\x1b[31m¤\x1b[0m", "q%3D¤", "saw ¤."]:
        if not token.startswith("ya29") or place != "saw ¤.":  # full stops are part of these
            assert redact(place.replace("¤", token)) == place.replace("¤", MARK)


@pytest.mark.parametrize("place", PASSWORD_PLACES + TOKEN_PLACES + WHOLE_LINES)
def test_only_the_secret_goes(place):
    secrets = [made_up(40)] if place in TOKEN_PLACES else [made_up(40), "swordfish", "hunter2", "Tr0ub4dor!3", "123456"]
    for around in SURROUNDINGS[:2] if place in WHOLE_LINES else SURROUNDINGS:
        text = around.replace("¤", place)
        for secret in secrets:
            assert redact(text.replace("§", secret)) == text.replace("§", MARK)
        assert redact(text.replace("§", MARK)) == text.replace("§", MARK)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Cookie: theme=dark; sid=abc123\nHost: a", f"Cookie: {MARK}\nHost: a"),
        ('password = "correct horse battery"', f'password = "{MARK}"'),
        (r'{"password": "a\"b1", "n": 1}', f'{{"password": "{MARK}", "n": 1}}'),
        ('password = "cut off\nnext', f'password = "{MARK}\nnext'),
        ("sqlplus app/p@ss1@shop", f"sqlplus app/{MARK}@shop"),
        ("amqp://app:p@ss#1@queue/", f"amqp://app:{MARK}@queue/"),
        ("12\tPOSTGRES_PASSWORD: my_secret_pw", f"12\tPOSTGRES_PASSWORD: {MARK}"),
        ("api_key = supersecret", f"api_key = {MARK}"),
        ("DB_PASSWORD=비밀번호1", f"DB_PASSWORD={MARK}"),
    ],
)
def test_an_awkward_value_goes_whole(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_output_is_left_alone(text):
    for around in SURROUNDINGS:
        assert redact(around.replace("¤", text)) == around.replace("¤", text)


KEY_BODY = [made_up(64), made_up(65)[1:], made_up(66)[2:], "Qw3rTy=="]
KEY = ["-----BEGIN RSA PRIVATE" + " KEY-----", *KEY_BODY, "-----END RSA PRIVATE" + " KEY-----"]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(KEY),
        "\r\n".join(KEY),
        " ".join(KEY),
        "\n".join(KEY[:3]),
        "\n".join(KEY[2:]),
        "\n".join("+" + line for line in KEY),
        "\n".join(f"deploy.txt:{number}:{line}" for number, line in enumerate(KEY, 100)),
        "\n".join([KEY[0], "Proc-Type: 4,ENCRYPTED", "", *KEY[1:]]),
        json.dumps({"private_key": "\n".join(KEY)}),
        json.dumps(json.dumps({"private_key": "\n".join(KEY)})),
    ],
    ids=["plain", "crlf", "one line", "no end", "no start", "diff", "grep", "encrypted", "json", "json in json"],
)
def test_a_private_key_loses_its_body_and_keeps_its_lines(text):
    expected = text
    for line in KEY_BODY:
        expected = expected.replace(line, MARK)
    assert redact(text + "\nError: bad key") == expected + "\nError: bad key"


def test_any_mixture_is_redacted_once_and_keeps_its_lines():
    rng = random.Random(1)
    pieces = TOKENS[:8] + KEY + [MARK, "password", "hunter2", " -p"]
    pieces += PASSWORD_PLACES + TOKEN_PLACES + [*"=:\"' \n\\@/$&;,()\x00\ud800İ"] * 6
    pieces += [part for places in KINDS.values() for place in places for part in place.split("§")]
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 12)))
        once = redact(text)
        assert redact(once) == once, text
        assert once.count("\n") == text.count("\n"), text


@pytest.mark.parametrize("start", ["ghp" + "_", "password=", 'secret: "', "Authorization: Bearer "])
def test_a_huge_secret_goes_whole(start):
    assert len(redact(start + "a1B" * 300_000)) < 50


def test_a_secret_is_found_at_any_offset_of_a_long_text():
    for offset in range(128 * 1024 - 6, 128 * 1024 + 2):
        assert redact(" " * offset + TOKENS[0] + " end").split() == [MARK, "end"]


def test_a_flood_of_secrets_keeps_its_ends_and_none_of_them():
    text = redact("first\n" + "password=hunter2\n" * 40_000 + "last")
    assert text.startswith("first\n") and text.endswith("\nlast")
    assert "hunter" not in text
    assert redact(text) == text


def test_plain_output_compiles_no_pattern():
    code = (
        "import re\nre.compile = None\nfrom vlk.secrets.redact import redact\n"
        "print(redact('KeyError: 1 failed, 5 passed at https://example.com, through a single signal'))"
    )
    assert "5 passed" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    "path",
    [
        *(".env", "app/.ENV", ".env.local", "prod.env", ".env.bak", "tls/server.pem", "server.KEY", ".netrc", ".npmrc"),
        *(r"C:\Users\dev\.ssh\id_ed25519", "~/.pypirc", "~/.pgpass", "~/.aws/credentials", "~/.kube/config"),
        *("gcp-credentials.json", "config/secrets.yml", "~/.cargo/credentials.toml"),
    ],
)
def test_a_file_that_exists_to_hold_secrets_is_known(path):
    assert is_secret_file(path)
    for command in (f"cat {path}", f"cat '{path}'|head", f"echo A=1>>{path}", f"x=$(cat {path})", f"run --from={path}"):
        assert names_secret_file(command)


@pytest.mark.parametrize(
    "path",
    [
        "",
        ".env.example",
        ".env.local.sample",
        ".ENV.Template",
        "id_rsa.pub",
        "credentials.py",
        "env.ts",
        ".env/bin/pip",
    ],
)
def test_other_files_are_not_secret(path):
    assert not is_secret_file(path)
    assert not names_secret_file(f"cat {path}")


@pytest.mark.parametrize(
    "command", ["node -e 'console.log(process.env)'", "python -c 'print(row.key)'", "jq .key", "grep -r credentials ."]
)
def test_code_that_looks_like_a_secret_file_is_not_one(command):
    assert not names_secret_file(command)
