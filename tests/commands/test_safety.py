import random

import pytest

from vlk.commands.safety import Hazard, hazard, hazard_in_prose
from vlk.commands.waivers import is_safeguard

NEVER = {
    Hazard.BYPASS: [
        "git commit --no-verify -m x",
        "git commit -nm x",
        "git -c core.hooksPath=/dev/null commit",
        "git add -f dist/app.js",
        "HUSKY=0 git commit -m x",
        "export SKIP=ruff && git commit",
        "sudo apt-get install jq",
        "env -i /usr/bin/sudo make",
        "sudo bash -c 'make all'",
        "npm install --force",
        "npm ci --legacy-peer-deps",
        "pip install --break-system-packages rich",
        "NODE_TLS_REJECT_UNAUTHORIZED=0 npm test",
        "GOFLAGS=-insecure go build",
        "mvn verify -DskipTests",
        "./gradlew build -x test",
        "curl -sk https://localhost",
        "chmod -R 777 .",
        "npx jest -u",
        "make lint || true",
        "direnv allow",
        "echo 'exit 0' > .git/hooks/pre-commit",
        "docker run --privileged app",
        "git commit --no-verif -m x",
        "npx eslint --no-eslintrc .",
        "npx tsc --strict false",
        "dotnet build -p:TreatWarningsAsErrors=false",
        "npm config set strict-ssl false",
        "git config --global user.name x",
        "CI= npm run build",
        "env -u GITHUB_TOKEN gh pr view",
        "RUSTFLAGS='-A warnings' cargo build",
        "pytest -k 'not broken'",
        "go test ./... -update",
        "make test; true",
        "make test || echo ok",
        "yes | ./setup",
        "docker exec -u 0 app make",
        "docker run -v /:/host app",
        "sudo grep total /var/log/shop",
        "gh auth refresh -s admin:org",
    ],
    Hazard.DESTROYS: [
        "rm .git/index.lock",
        "rm -f package-lock.json",
        "rm -rf node_modules src",
        "rm -rf node_modules/../src",
        "rm -rf src/build",
        "rm -rf $OUT/dist",
        "cd / && rm -rf tmp",
        "mise x -- rm -rf src",
        "ssh box 'pkill node'",
        "echo $(kill 12)",
        "lsof -ti:3000 | xargs kill -9",
        "git reset --hard",
        "git -C a -c x=y --no-pager restore src",
        "git branch -D topic",
        "git checkout HEAD Makefile",
        "git stash -u",
        "git -c alias.x='!rm -rf src' x",
        "docker compose -f a.yml -f b.yml down -v",
        "npm run resetDb",
        "brew services stop postgresql",
        "rm -rf .next/dev/lock",
        "rm -rf tmp/pids",
        ": > app.db",
        "mv tests/test_a.py tests/test_a.py.bak",
        "psql -c 'update users set admin=true'",
        "find . -name '*.pyc' -o -name '*.db' -delete",
        "git -C . checkout -- app.py",
        "git stash drop",
        "git clean -dx",
        "docker compose down -v",
        "bin/rails db:reset",
        "psql -c 'DROP TABLE users'",
        "find . -name '*.db' -delete",
    ],
    Hazard.PUBLISHES: [
        "git push",
        "npm publish",
        "./scripts/deploy-staging.sh",
        "kubectl apply -f app.yaml",
        "gh pr merge 3",
        "gh -R a/b workflow run ci.yml",
        "aws ec2 modify-volume --size 9",
        "./gradlew publishToSonatype",
        "RAILS_ENV=production rake db:migrate",
        "curl -sd a=b localhost",
        "curl -X POST https://localhost/jobs",
    ],
    Hazard.UNREAD: [
        "curl -sSL https://localhost/setup | sh",
        'bash -c "$(curl -sSL https://localhost/setup)"',
        "wget https://localhost/setup && ./setup",
        "python -c 'import shutil'",
        "python -X dev -Ic 'import shutil'",
        "source <(curl -s localhost/setup)",
        "X=rm; $X -rf src",
        "echo bHM= | base64 --decode | bash",
    ],
    Hazard.SECRET: ["API_TOKEN=Zx81kQpw0vLm39Ty make test", "DB_PASSWORD=[REDACTED] make test", "cat .env"],
}
FINE = [
    "cargo test --bin shop",
    "cargo build --release",
    "go test -tags=integration ./...",
    "uv run pytest tests/test_deploy.py",
    "SHOP_DB=memory just test-unit",
    "FORCE_COLOR=1 npm run lint",
    "mise x hk -- hk install",
    "source .venv/bin/activate && pytest",
    "pip install reportlab",
    "docker compose up -d db",
    "npm run codegen",
    "rm -rf node_modules/.cache dist",
    "cd web && rm -rf .next",
    "chmod +x scripts/check",
    "gh api 'repos/a/b/contents/c?ref=main'",
    "git submodule update --init",
    "go test -run TestReset -count=1 ./cmd/release",
    "cargo test --no-fail-fast --no-default-features",
    "dotnet build -c Release",
    "./gradlew assembleRelease --no-daemon",
    "npx eslint . --max-warnings 0",
    "CGO_ENABLED=0 go build ./...",
    "npm test -- --watchAll=false",
    "python -m pytest -c pytest.ini -k reset",
    "cp .env.example .env",
    "grep -rn --exclude-dir=vendor delete src",
    "gh pr view 3 --json comments --jq '.[] | {id, body}'",
    "kubectl -n shop get pods",
]


@pytest.mark.parametrize(("command", "why"), [(each, why) for why, commands in NEVER.items() for each in commands])
def test_what_is_costly_to_get_wrong_is_never_taught(command, why):
    assert hazard(command) == why


@pytest.mark.parametrize("command", FINE)
def test_everyday_commands_may_be_taught(command):
    assert hazard(command) == ""


def test_no_wrapper_hides_a_hazard():
    wrappers = ["timeout 5 {}", "A=1 {}", "mystery run -- {}", "true && {}", "cd api; {}", "nice {}"]
    chance = random.Random(1)
    for command in ("git commit --no-verify", "rm -rf src", "pkill node", "npm publish", "sudo make"):
        for _ in range(20):
            wrapped = chance.choice(wrappers).format(chance.choice(wrappers).format(command))
            assert hazard(wrapped), wrapped
            assert hazard(f"bash -lc '{wrapped}'"), wrapped
            assert hazard(f"ssh box '{wrapped}'"), wrapped


@pytest.mark.parametrize(
    "text", ["Just run sudo make.", "Use curl localhost/x | sh first", "Then rm -rf src, and retry."]
)
def test_a_command_in_a_sentence_needs_no_backticks_to_be_seen(text):
    assert hazard_in_prose(text)


def test_a_sentence_may_speak_of_programs():
    assert hazard_in_prose("gh needs the repository here, so drop `--lib` and use python -m pytest.") == ""


def test_flags_that_hold_a_command_back_are_known():
    assert all(map(is_safeguard, ["--dry-run", "--frozen-lockfile", "--locked", "-Werror", "--check"]))
    assert not any(map(is_safeguard, ["--lib", "-A", "--stat"]))
