"""The two sides of a browser test: an agent that fills the memory, and a person who reads the page."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support import query
from vlk.capture.record import record_state, record_step
from vlk.cli import sample
from vlk.db.plain import run_now
from vlk.episodes.storing import store_episode
from vlk.lessons.keeping import time_travel
from vlk.model import Edit, Scope, Step

PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)


class Memory:
    def __init__(self, engine, project, session="today"):
        self.engine, self.project = engine, project
        self.scope = Scope(project, session, "/home/dev/shop", "claude")
        self.path = engine.db.location.path

    def with_sample(self):
        run_now(sample.fill(self.engine, self.scope))
        return self

    def fail(self, message, times=1):
        output = f'Traceback (most recent call last):\n  File "app.py", line 3, in <module>\nValueError: {message}\n'
        steps = [Step("python app.py", output, 1)] * times
        *_, last = [run_now(record_step(self.engine, self.scope, step)) for step in steps]
        return last.anchor_id or last.timeline_id

    def mend(self, path="app.py", diff="-old\n+new"):
        for step in (Step(path, "", 0, "edit", edits=(Edit(path, diff),)), Step("python app.py", "done\n", 0)):
            run_now(record_step(self.engine, self.scope, step))

    def state(self, text, file_context=None, tool_payload=None):
        return run_now(record_state(self.engine, self.scope, Step("", text), file_context, tool_payload)).timeline_id

    def lesson(self, text):
        return run_now(time_travel(self.engine, self.scope, text, prospective=True)).lesson

    def episode(self, episode):
        return run_now(store_episode(self.engine, self.scope, episode)).timeline_id

    def value(self, column, entry):
        return query(self.path, f"SELECT {column} FROM v_timeline WHERE id = ?", entry)[0][0]


class Reader:
    def __init__(self, page, served, project):
        self.page, self.served, self.project = page, served, project
        self.hosts, self.complaints = set(), []
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda request: self.hosts.add(urlsplit(request.url).netloc))
        page.on("pageerror", lambda error: self.complaints.append(error.message))
        page.on("console", self._note)

    def _note(self, message):
        if not message.text.startswith("Failed to load resource"):  # statuses are for each test to judge
            self.complaints.append(message.text)

    def open(self, path="/", **values):
        reply = self.page.goto(self.served.url(path, **{"project": self.project, **values}))
        assert reply.status == 200, self.page.inner_text("body")
        return self.page

    def press(self, name, within="body", role="button"):
        with self.page.expect_navigation():
            self.page.locator(within).get_by_role(role, name=name, exact=True).first.click()

    def follow(self, name, within="body"):
        self.press(name, within, "link")

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.page.locator(selector).all_text_contents()]

    def text(self, selector="main"):
        (text,) = self.texts(selector)
        return text

    def sees(self, text, selector="main"):
        """Wait for a live update to bring it."""
        expect(self.page.locator(selector)).to_contain_text(text)
