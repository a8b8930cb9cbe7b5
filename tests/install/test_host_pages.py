import re
from pathlib import Path

import pytest

from tests.hosts.real.hosts import HOSTS as REAL_HOSTS
from vlk.configs.command_hooks import CommandHookSetup
from vlk.configs.files import SetupDraft
from vlk.install.installer import HOSTS

DOCS = Path(__file__).parents[2] / "docs/hosts"


@pytest.mark.parametrize("name", HOSTS)
def test_a_page_names_the_pinned_version_and_its_set_up_by_hand_is_complete(name, save):
    host = HOSTS[name]()
    page = (DOCS / f"{host.title.lower().replace(' ', '-')}.md").read_text(encoding="utf-8")
    versions = [real.version for real in REAL_HOSTS.values() if real.program == name]
    assert (f"Tested with {' and '.join(versions)}." if versions else "Not run") in page
    assert all(version in (DOCS.parent / "figures.md").read_text(encoding="utf-8") for version in versions)
    for path, text in re.findall(r"(?ms)^`~/(\S+)`:\n\n```\w+\n(.*?)^```", page):
        save(host.home / Path(path).name if name == "claude-desktop" else path, text)
    assert [server.name for server in host.servers(SetupDraft())] == ["vlk"]
    if isinstance(host, CommandHookSetup):
        hooks = SetupDraft().document(host.hooks_file).table("hooks")
        assert {event: group.get("matcher") for event, [group] in hooks.items()} == host.EVENTS
        assert [hook.words[1:3] for hook in host.hooks(SetupDraft())] == [["hook", name]]
