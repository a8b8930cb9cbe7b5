"""Which paths a project had at the time, going by its past calls. Today's tree says nothing about that."""

import posixpath

from vlk.knowhow.rules.complaints import About
from vlk.knowhow.rules.outcome import Outcome


class PastPaths:
    def __init__(self) -> None:
        self._seen: set[str] = set()

    def exists(self, path: str) -> bool:
        return path.rstrip("/") in self._seen

    def take_in(self, outcome: Outcome) -> None:
        if not outcome.folder:  # from a subfolder, a good path may be missing too
            self._seen -= {each.word.rstrip("/") for each in outcome.complaints if each.about == About.PATH}
        looks = [form for form in outcome.forms if form.only_looks and form.seen] if outcome.passed else []
        for path in (path for form in looks for path in form.paths):
            while path.strip("/") and not self.exists(path):
                self._seen.add(path.rstrip("/"))
                path = posixpath.dirname(path.rstrip("/"))
