"""Each way in which a secret is written down, with each sort of value, and what only looks like one."""

import base64
import random
import string
import uuid

import pytest

from tests.agent import Agent
from vlk.model import Change, Fact
from vlk.secrets.redact import redact
from vlk.secrets.stored import cleared

MARK = "[REDACTED]"
RANDOM = random.Random(7)
VALUES = [
    "".join(RANDOM.choices(string.ascii_lowercase, k=20)),
    "".join(RANDOM.choices(string.ascii_letters, k=24)),
    RANDOM.randbytes(16).hex(),
    base64.b64encode(RANDOM.randbytes(25)).decode(),
    str(uuid.UUID(bytes=RANDOM.randbytes(16))),
    "Marmalade2031!",
    "wombat77",
]
# Each holds § where the secret goes.
KINDS = {
    "the telling word is not last": [
        "SHOP_PASSWORD_NORTH=§",
        "CHAT_TOKEN_SPARE=§",
        "{'till_secret_older': '§'}",
        '"SecretBinary": "§"',
        "DB_PW=§",
        "WIFI_PSK=§",
    ],
    "a fallback": [
        'os.environ.get("TILL_TOKEN", "§")',
        "process.env.TILL_SECRET || '§'",
        'process.env["TILL_SECRET"] ?? "§"',
        "${TILL_PASSWORD:-§}",
        "${till.password:§}",
        'env::var("TILL_TOKEN").unwrap_or("§")',
        'password = os.getenv("TILL") or "§"',
        "{{ till_password | default('§') }}",
    ],
    "a type, a wrapper or another sign": [
        'const TOKEN: &\'static str = "§";',
        'password: str | None = "§"',
        'var apiKey string = "§"',
        'char password[] = "§";',
        'secret = SecretBytes(b"§")',
        'token: Some("§".into())',
        'password <- "§"',
        'Dim password As String = "§"',
        'if password == "§":',
        "password:\n  §",
        "TILL_TOKEN := §",
        "TILL_TOKEN ?= §",
    ],
    "two arguments": [
        "define('TILL_PASSWORD', '§');",
        'settings.set("password", "§")',
        'auth=("till", "§")',
        'HTTPBasicAuth("till", "§")',
        'req.SetBasicAuth("till", "§")',
        'client.withToken("§")',
        "createHmac('sha256', '§')",
    ],
    "piped": [
        "echo § | podman login -u till --password-stdin",
        "echo '§' | sudo -S true",
        "echo -n 'till:§' | base64",
        "echo '§' > conf/token.txt",
        "docker login --password-stdin <<< '§'",
    ],
    "a program's own flag or position": [
        "sqlcmd -S db -U till -P § -Q 'select 1'",
        "htpasswd -bc users till §",
        "gh secret set TILL --body §",
        "ssh-keygen -t ed25519 -N '§' -f till",
        "xfreerdp /u:till /p:§ /v:shop",
        "7z a -p§ till.7z",
        "smbclient //files/till -U till%§",
        "unheard-of -u till -p §",
        "kubectl create secret generic till --from-literal=dsn=§",
        "poetry config http-basic.shop till §",
    ],
    "markup and settings": [
        '<add key="TillPassword" value="§"/>',
        '<entry key="till.secret">§</entry>',
        "password: |\n  §\nuser: till",
        'variable "till_token" {\n  type    = string\n  default = "§"\n}',
        "ENV TILL_PASSWORD §",
        "kind: Secret\nmetadata:\n  name: till\ndata:\n  url: §\n",
        "bindpw §",
        "<password>\n  §\n</password>",
        '<till:Password Type="plain">§</till:Password>',
        '<meta-data android:name="till.API_KEY" android:value="§"/>',
    ],
    "further on in the code": [
        'val password by lazy { "§" }',
        'page.getByLabel("Password").fill("§")',
        'TILL_SECRET = (\n    "§"\n)',
        "SET password = crypt('§', salt)",
    ],
    "under a heading": [
        "name,password,shop\nann,§,north2\nbob,§,south3",
        "| name | password |\n|---|---|\n| ann2000 | `§` |",
        " id | api_key\n----+--------\n  1 | §\n(1 row)",
        "INSERT INTO staff (name, password, id) VALUES ('ann2000', '§', 1), ('bob2000', '§', 2);",
        'user, password = "ann2000", "§"',
    ],
    "a connection string": ["till:§@tcp(db:3306)/shop", "dsn = 'till:§@db.internal:1521/shop'"],
    "prose": [
        "the root password is §",
        "**Password:** §",
        "Your API key is §.",
        "I changed the password to `§`",
        "The password for the till is: §",
        "Passwort: §",
        "密码：§",
        "パスワードは §",
        "contraseña: §",
        "the password we agreed on is §",
        "use § as the password",
        "log in as ann / §",
    ],
}
# These say too little to give away a password, but a value that a machine made up is a secret there.
DOUBTFUL_PLACES = [
    "Wrong API key given: §",
    "§ is my token",
    "here is the key:\n```\n§\n```",
    'API_KEYS = ["§"]',
    "tokens:\n  - §",
    "tillctl login §",
    "curl -u §: localhost",
    "Authorization: Till §",
]
ORDINARY = [
    "secret: bytes",
    "TOKEN_TTL=900",
    "TOKEN_REFRESH_WINDOW=15m",
    "PASSWORD_FILE=/run/secrets/till",
    "SECRET_BACKEND=vault",
    "PASSWORD_RESET_TEMPLATE=reset.html",
    'os.getenv("TILL_TOKEN", "")',
    'row.get("password", "missing")',
    'COLUMNS = ("password", "created_at")',
    "${TILL_PASSWORD:?is needed}",
    "${TILL_PASSWORD:-$OTHER}",
    'token = vault.read("till-2")',
    'secret := viper.GetString("till.secret")',
    'login("till", password)',
    'connect("db1", "reader1")',
    "TOKEN_AUDIENCE=api-v2.example.com",
    "password:\n  type: string",
    "echo $TILL | podman login --password-stdin",
    "echo y | sudo apt-get install jq",
    "htpasswd -c users till",
    "journalctl -u nginx -p warning",
    "psql -U till -p 5432",
    "the password is too short",
    "The token is valid for 30 days",
    "LookupError: unknown secret: 'queue-a1'",
    'Error: secret "tls-2031" not found',
    "NextToken: 9f8e7d6c5b4a39281706",
    'secretName: "till-tls-2"',
    "max_tokens: 4096",
    "    password = hashed",
    "test_token_v2 PASSED",
    "npm_package_dependencies_something_long",
    "request_id=7b0e2c1a-55d3-4c8e-9a61-0f3d2b7c9e44",
    "The token refresh broke in 9f8e7d6c5b4a39281706",
    "Renew token\n9f8e7d6c5b4a39281706",
    'keys = ["7b0e2c1a-55d3-4c8e-9a61-0f3d2b7c9e44"]',
    'secrets = ["till-prod-2"]',
    "gh secret set TILL < till.txt",
    "gcloud secrets versions access latest --secret till-tls",
    '"password": "Password",',
    'REFRESH_TOKEN = "refresh_token"',
    "NEW_PASSWORD: '/account/new-password',",
    '"password:renew": "node renew.js"',
    '<label for="password">Passwort</label>',
    "PASSWORD_DERIVATION=pbkdf2-sha512",
    "TILL_SECRET=arn:aws:secretsmanager:north:1:secret:till",
    "#define TILL_SET_PASSWORD 0xBA",
    "if name and password:\n    tries1 = 3",
    "open(name, password,\n     shop2000, till2000,",
    "def change_password(self, *names: str) -> None:",
    "Can't locate revision identified by '9f8e7d6c5b4a'",
    'Error: secret "till-7f9c6b5d4c" not found',
    "-newpasswd      Changes it for good",
    "suite,pass,fail\ntill,100pct,0",
    "hand the token to worker2",
    "existingSecret: till-auth-2",
    'HEADER_AUTH_TOKEN = "X-Auth-Token"',
    "Password: case-sensitive and long",
    "予期しないトークン: 'item42'",
]


@pytest.mark.parametrize("place", [place for places in KINDS.values() for place in places])
def test_the_secret_goes_and_the_rest_stays(place):
    for value in VALUES:
        assert redact(f"before\n{place}\nafter".replace("§", value)) == f"before\n{place}\nafter".replace("§", MARK)
    assert redact(place.replace("§", MARK)) == place.replace("§", MARK)


@pytest.mark.parametrize("place", DOUBTFUL_PLACES)
def test_in_a_doubtful_place_only_a_random_value_goes(place):
    for value in VALUES[:5]:
        assert redact(place.replace("§", value)) == place.replace("§", MARK)
    assert redact(place.replace("§", "north2")) == place.replace("§", "north2")


@pytest.mark.parametrize("line", ORDINARY)
def test_an_ordinary_line_stays(line):
    assert redact(line) == line


def test_errors_about_two_secrets_stay_two(engine):
    agent = Agent(engine)
    for name in ("queue-a1", "cache-b2", "queue-a1"):
        agent.run("python app.py", f"LookupError: unknown secret: '{name}'\n", 1)
        agent.edit(diff=f"-old\n+{name}")
    assert not any("has now come" in notice for notice in agent.notices)


def test_no_stored_value_comes_from_a_secret(engine):
    def stored(value):
        agent = Agent(engine, session=value[:4])
        agent.run(f"./deploy --token {value}", f"error: refused DB_PASSWORD={value}\n", 1)
        return agent.sql("SELECT fingerprint FROM agent_timeline ORDER BY id DESC LIMIT 1")

    assert stored(VALUES[0]) == stored(VALUES[2])


def test_a_stored_fact_is_cleared_of_what_older_rules_let_through():
    command = f"sqlcmd -U till -P {VALUES[2]}"
    fact = Fact(1, "shop", "fix", "key", "kind", command, command, command, (), True, "live", 1, None, 1, "", 0)
    fact = fact._replace(changes=(Change("", command),), rule={"right": command.split(), "seen": True})
    assert VALUES[2] not in repr(cleared(fact))
    assert cleared(cleared(fact)) == cleared(fact)


@pytest.mark.parametrize("at", [0, 9000, 19_999])
def test_a_secret_anywhere_in_a_long_failing_log_is_not_stored(engine, at):
    lines = [f"checked the till of shop {number}" for number in range(20_000)]
    lines[at] = f"error: refused DB_PASSWORD={VALUES[2]}"
    agent = Agent(engine)
    agent.run("./check", "\n".join(lines), 1)
    ((log,),) = agent.sql("SELECT raw_log FROM memory_contents")
    assert f"DB_PASSWORD={MARK}" in log and VALUES[2] not in log
