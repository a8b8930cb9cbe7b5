"""A project on disk, and sessions in it whose events take the road that a hook's do."""

import itertools
import json
import subprocess

from tests.support import query
from vlk.advice import guard
from vlk.capture.delivery import Delivery
from vlk.capture.observe import observe
from vlk.capture.receive import receive
from vlk.db.plain import run_now
from vlk.lessons.keeping import remember
from vlk.model import Edit, Scope, Step

_ids = itertools.count()


class Shop:
    def __init__(self, engine, root):
        self.engine, self.root = engine, root
        root.mkdir()

    def put(self, *paths, text=""):
        for path in paths:
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)

    def commit(self):
        git = ["git", "-C", self.root, "-c", "user.name=dev", "-c", "user.email=dev@example.test"]
        subprocess.run([*git, "add", "-A"], check=True)
        subprocess.run([*git, "commit", "-qm", "work", "--allow-empty"], check=True)

    def session(self, name=None, agent=""):
        """A session that has started, and has heard its `briefing`."""
        scope = Scope(self.root.name, name or f"session-{next(_ids)}", str(self.root), "claude", agent)
        return Session(self, scope)

    def briefing(self):
        return self.session().briefing

    def teach(self, wrong, error, right, sessions=1):
        for _ in range(sessions):
            session = self.session()
            session.fail(wrong, error)
            session.run(right)

    def lesson(self, text, author="person"):
        return run_now(remember(self.engine, Scope(self.root.name), text, author))

    def facts(self, type="correction", columns="statement"):
        rows = self.sql(f"SELECT {columns} FROM v_facts WHERE type = ? AND status = 'live' AND holds ORDER BY id", type)
        return rows if "," in columns else [row[0] for row in rows]

    def sql(self, statement, *parameters):
        return query(self.engine.db.location.path, statement, *parameters)


class Session:
    def __init__(self, shop, scope):
        self.shop, self.engine, self.scope = shop, shop.engine, scope
        self.briefing = self.event("start")

    def event(self, kind, *steps, speaks=True, **more):
        self.engine.clock.now += 1
        steps = [step._replace(call_id=f"call-{next(_ids)}") for step in steps]
        seen = tuple(observe(step, self.scope, self.engine.settings) for step in steps)
        delivery = Delivery(kind, self.scope, self.engine.clock(), seen, **more)
        return run_now(receive(self.engine, delivery, speaks, float("inf")))

    def step(self, command, output="", exit_code=0, folder="", **more):
        return Step(command, output, exit_code, folder=str(self.shop.root / folder), **more)

    def run(self, command, output="done\n", exit_code=0, **more):
        return self.event("step", self.step(command, output, exit_code, **more))

    def fail(self, command, output, **more):
        return self.run(command, output, 1, **more)

    def read(self, path):
        found = (self.shop.root / path).is_file()
        return self.run(
            str(self.shop.root / path), "" if found else "File does not exist.", int(not found), tool="read"
        )

    def search(self, path, pattern="total"):
        found = (self.shop.root / path).exists()
        command = f"Grep {json.dumps({'pattern': pattern, 'path': path})}"
        return self.run(command, "" if found else f"Path does not exist: {path}", int(not found), tool="other")

    def edit(self, path="app.py"):
        text = f"line_{next(_ids)} = 1"
        self.shop.put(path, text=text)
        return self.run(f"Edit {path}", "", tool="edit", edits=(Edit(str(self.shop.root / path), f"+{text}"),))

    def ask_guard(self, command, **more):
        return run_now(guard.denial(self.engine, self.scope, self.step(command, "", None, **more)))
