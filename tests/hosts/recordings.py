"""Playing back what `scripts/test-hosts --capture` recorded, in the test's own home folder."""

import json
from pathlib import Path

from tests.hosts.hooking import CAPTURES
from tests.hosts.real.hosts import HOSTS


class Recording:
    def __init__(self, name, kind):
        self.host, self.folder = HOSTS[name].program, CAPTURES / kind / name
        self.files = json.loads(self.text("files.json"))
        (Path.home() / "shop/tools").mkdir(parents=True, exist_ok=True)

    def text(self, name):
        return (self.folder / name).read_text().replace("/home/dev", Path.home().as_posix())

    def payloads(self):
        """Each payload, once the host's files are as they were when it was sent."""
        for event in map(json.loads, self.text("events.jsonl").splitlines()):
            for name, count in event["written"].items():
                if count:
                    self._write(name, self.files[name][:count])
            yield event["payload"]
        self.finish()

    def finish(self):
        for name, lines in self.files.items():
            self._write(name, lines)

    def _write(self, name, lines):
        (path := Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(line if isinstance(line, str) else json.dumps(line) + "\n" for line in lines))
