import gzip
import json
from itertools import count
from pathlib import Path

import pytest

from tests.hosts.hooking import answered_here, told
from vlk.hosts.claude.events import read


class Recording:
    """What the real host sent in `tests/hosts/real/claude_cases.py`, moved to a test's folder with its files."""

    def __init__(self, database):
        self.database, self.shop, self.numbers = database, database.parent / "shop", count()
        text = gzip.decompress(Path(__file__).with_name("awkward.json.gz").read_bytes()).decode()
        everything = json.loads(text.replace("/home/dev", database.parent.as_posix()))
        self.payloads, self.files = everything["payloads"], {Path(p): t for p, t in everything["files"].items()}
        self.shop.mkdir()
        for path, content in self.files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix != ".jsonl":
                path.write_text(content)

    def write_transcripts(self):
        for path, content in self.files.items():
            path.write_text(content)

    def find(self, event, words):
        """The first payload of an event that has these words in a call's input, or in its prompt or source."""

        def asked(payload):
            calls = payload.get("tool_calls", [payload])
            return json.dumps([payload.get("prompt"), payload.get("source"), *(c.get("tool_input") for c in calls)])

        return next(each for each in self.payloads if each["hook_event_name"] == event and words in asked(each))

    def batch(self, words):
        return self.find("PostToolBatch", words)

    def steps(self, words, event="PostToolBatch"):
        return [record.step for record in read(self.find(event, words)).records]

    def send(self, *payloads):
        """Send them as new calls, and return all that the model is told."""
        mark = f"toolu_{next(self.numbers)}_"
        fresh = [json.loads(json.dumps(payload).replace("toolu_", mark)) for payload in payloads]
        return "".join(told(answered_here("claude", payload, self.database)) for payload in fresh)

    def made_up(self, *calls):
        """A batch in the recorded shape, of shell commands and what the model was shown."""
        fields = [
            {
                "tool_name": "Bash",
                "tool_input": {"command": command},
                "tool_use_id": f"toolu_{n}",
                "tool_response": text,
            }
            for n, (command, text) in enumerate(calls)
        ]
        return self.batch("check.py") | {"tool_calls": fields}


@pytest.fixture
def recorded(database):
    return Recording(database)
