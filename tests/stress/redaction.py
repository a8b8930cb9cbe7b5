"""The tables of made-up secrets and of ordinary output, through the real hook and server, down to the disk."""

import json

from tests.hosts.hooking import CRASH, Session, exchange, hook, message
from tests.secrets.test_redact import KEY, KEY_BODY, ORDINARY, PASSWORD_PLACES, TOKEN_PLACES, TOKENS, WHOLE_LINES
from tests.support import Server, query, stored_bytes, vlk

_AT_ONCE = 12  # lines in one event, few enough that no clipping hides a leak


def made_up_secrets(trial):
    shapes = [(token, token[-14:]) for token in TOKENS] + [("\n".join(KEY), KEY_BODY[1])]
    for place in PASSWORD_PLACES + TOKEN_PLACES + WHOLE_LINES:
        secret = f"{trial.word()}7Q{trial.word()}x9{trial.word().upper()}"
        shapes.append((place.replace("§", secret), secret))
    shapes = trial.random.sample(shapes, min(len(shapes), trial.sized(len(shapes), least=_AT_ONCE)))
    batches = ["\n".join(text for text, _ in shapes[at : at + _AT_ONCE]) for at in range(0, len(shapes), _AT_ONCE)]
    claude, opencode, seen = Session("claude", trial.database), Session("opencode", trial.database, "other"), []

    trial.database.write_bytes(b"no database" * 500)  # so that these events wait in the spool
    for text in batches:
        opencode.shell(f"{text}\n{CRASH}", command=f"{text}\npython check.py")
    trial.expect(b"KeyError" in (spooled := stored_bytes(trial.database)), "nothing was spooled")
    trial.database.unlink()

    with Server("--database", trial.database, "--log-level", "debug") as server:
        for text in batches:
            edit = {"file_path": "app.py", "old_string": "pass", "new_string": text}
            seen.append(claude.shell(f"{text}\n{CRASH}", command=f"{text}\npython check.py"))
            hook("claude", claude.payload("PostToolUse", tool_name="Edit", tool_input=edit), trial.database)
            claude.append(message(text), *exchange("Bash", {"command": text}, text))
            seen.append(server.call("vlk_record_state", raw_log=text, file_context=text, tool_payload=text))
            lesson = {"learning": text, "raw_log_excerpt": text, "constraint_type": "PROSPECTIVE"}
            seen.append(server.call("vlk_time_travel", **lesson))
        claude.send("SessionEnd")
        vlk("consolidate", "--database", trial.database)
        seen += [server.call(tool) for tool in ("vlk_fetch_context", "vlk_get_history", "vlk_get_facts")]
        stored = stored_bytes(trial.database)
        said = json.dumps(seen).encode() + server.close()[1]
    for where, data in {"the spool": spooled, "the store": stored, "a reply or the log": said}.items():
        data = data.lower()  # as the index has it
        for text, secret in shapes:
            trial.expect(secret.lower().encode() not in data, f"{where} holds the secret of {text}")
    return f"{len(shapes)} shapes, each in output, a command, an edit, chat, a lesson and the spool"


def ordinary_output(trial):
    log = "\n\n".join(ORDINARY) + f"\n\n{CRASH}"
    Session("claude", trial.database).shell(log)
    with Server("--database", trial.database) as server:
        server.call("vlk_record_state", raw_log=log)
    stored = query(trial.database, "SELECT raw_log FROM v_timeline")
    for text in ORDINARY:
        trial.expect([text in kept for (kept,) in stored] == [True, True], f"this was changed: {text}")
    return f"{len(ORDINARY)} lines of hashes, ids, paths, test names and code, by hook and by server"


CASES = [made_up_secrets, ordinary_output]
