"""The two sides of a browser test: an agent that fills the memory, and a person who reads the page."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support import query
from vlk.advice.briefing import preview
from vlk.capture.record import record_state, record_step
from vlk.capture.storable import episode_of
from vlk.cli import sample, sample_weeks
from vlk.db.plain import run_now
from vlk.episodes.sql import episodes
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

    def run(self, command, output="", exit_code=0):
        return run_now(record_step(self.engine, self.scope, Step(command, output, exit_code)))

    def edit(self, path, diff):
        run_now(record_step(self.engine, self.scope, Step(path, "", 0, "edit", edits=(Edit(path, diff),))))

    def with_weeks(self):
        run_now(sample_weeks.fill(self.engine, self.scope))
        return self

    def trap(self, wrong="yarn test", right="bun test"):
        """Two sessions meet it, and the second is told the way out. Returns the fact's id."""
        for session in ("monday", "tuesday"):
            other = Memory(self.engine, self.project, session)
            other.run(wrong, f"bash: {wrong.split()[0]}: command not found", 127)
            other.run(right, "12 pass\n0 fail")
        return query(self.path, "SELECT max(id) FROM v_facts WHERE type = 'correction'")[0][0]

    def chat(self, *records):
        async def add():
            async with self.engine.db.write() as db:
                stored = [episode_of(record, self.scope) for record in records]
                await episodes.add_transcript(db, self.scope, stored, self.engine.clock())

        run_now(add())

    def briefing(self):
        async def read():
            async with self.engine.db.read() as db:
                return (await preview(db, self.scope, self.engine.clock())).text

        return run_now(read())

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

    def parsed(self, path, selector, **values):
        """A view's text and that of the selected elements, as the browser parses them without showing them."""
        script = """async ([address, selector]) => {
            const page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
            return [page.querySelector("main"), ...page.querySelectorAll(selector)].map(node => node.textContent);
        }"""
        text, *selected = self.page.evaluate(script, [self.served.url(path, project=self.project, **values), selector])
        return " ".join(text.split()), selected

    def press(self, name, within="body", role="button"):
        with self.page.expect_navigation():
            self.page.locator(within).get_by_role(role, name=name, exact=True).first.click()

    def tab_to(self, name):
        """Move on with the Tab key until the focus is on what has this text or label."""
        focused = "(document.activeElement.ariaLabel ?? document.activeElement.textContent).trim()"
        for _ in range(40):
            self.page.keyboard.press("Tab")
            if self.page.evaluate(focused) == name:
                return
        raise AssertionError(f"the keyboard does not reach {name}")

    def enter(self):
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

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
