"""Agents' work as Claude Code's batch events, and what a database has made of it."""

import json
from itertools import count

from tests.support import query

_ids = count()


class Worker:
    """A subagent with a folder and a failure of its own."""

    def __init__(self, root, name):
        self.name, self.folder, self.value = name, root / name, 0
        self.folder.mkdir(parents=True, exist_ok=True)

    def fails(self):
        crash = f"Traceback (most recent call last):\n  File \"cart.py\", line 6, in total\nKeyError: '{self.name}'"
        return self.batch("Bash", {"command": "python check.py"}, f"Exit code 1\n{crash}")

    def passes(self):
        return self.batch("Bash", {"command": "python check.py"}, "1 check passed")

    def edits(self):
        self.value += 1
        path, old, new = str(self.folder / "cart.py"), f"RATE = {self.value - 1}", f"RATE = {self.value}"
        arguments = {"file_path": path, "old_string": old, "new_string": new}
        return self.batch("Edit", arguments, f"The file {path} has been updated successfully.")

    def does(self, plot):
        """The events of a plot such as "fefep": fail, edit, fail, edit, pass."""
        return [{"f": self.fails, "e": self.edits, "p": self.passes}[letter]() for letter in plot]

    def batch(self, tool, arguments, text):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"toolu_{next(_ids)}", "tool_response": text}
        about = {"session_id": "monday", "agent_id": self.name, "cwd": str(self.folder)}
        return about | {"hook_event_name": "PostToolBatch", "tool_calls": [call]}


def loops(database):
    return sorted(query(database, "SELECT failure, occurrences, outcome FROM v_loops"))


def fixes(database):
    """Each subject with the changes that are believed to have ended it. A fix with none is never told."""
    rows = query(database, "SELECT subject, changes FROM v_facts WHERE type = 'fix' AND status = 'live'")
    return sorted((subject, changes) for subject, changes in rows if json.loads(changes))
