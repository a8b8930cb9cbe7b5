"""Which project a past session belongs to."""

import os
from functools import cache

from vlk.hosts.past import Heading
from vlk.model import Scope
from vlk.projects.scope import checkout_of, past_scope
from vlk.settings import Settings


class Places:
    def __init__(self, settings: Settings) -> None:
        self._here, self._named = checkout_of(settings), settings.project
        self._past_scope = cache(lambda folder, origin: past_scope(settings, folder, origin))
        self.folders = {os.getcwd(), self._here.worktree}

    def is_here(self, heading: Heading) -> bool:
        """Whether the session is of the working folder's project."""
        scope = self._recorded(heading)
        return scope is not None and scope.project == self._here.project

    def scope_of(self, heading: Heading) -> Scope | None:
        """None in an ignored project. A project's name in the settings stands for the working folder's."""
        scope = self._recorded(heading)
        if scope and self._named and self.is_here(heading):
            return scope._replace(project=self._named)
        return scope

    def _recorded(self, heading: Heading) -> Scope | None:
        return self._past_scope(heading.folder, heading.origin) if os.path.isabs(heading.folder) else None
