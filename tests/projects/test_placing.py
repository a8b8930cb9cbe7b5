import json
import shutil

import pytest

from tests.hosts.hooking import hook, told
from tests.support import query
from vlk import settings
from vlk.projects import checkouts
from vlk.projects.remotes import resolved
from vlk.projects.scope import past_scope

SHOP, NAME = "git@example.test:acme/shop.git", "example.test/acme/shop"
STARTER = "https://example.test/acme/starter"


def start(disk, folder, source="startup"):
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(disk.root / folder), "source": source}
    return told(hook("claude", event, disk.database))


def stored_before_the_list(disk, project):
    """A lesson under the name that the first release gave the project. It kept no list of folders."""
    disk.monkeypatch.setenv("VLK_PROJECT", str(project))
    disk.teach(".", "Indent with tabs")
    disk.monkeypatch.delenv("VLK_PROJECT")
    (disk.root / f"{disk.database}{checkouts.SUFFIX}").unlink()


def test_worktrees_and_clones_of_one_origin_are_one_project(disk):
    disk.repository("one", "git@example.test:Acme/shop.git")
    disk.git("one", "worktree", "add", "../branch")
    disk.git(".", "clone", "one", "clone")
    disk.repository("two", "https://dev:hunter2@example.test/acme/shop/")
    disk.folder("one/src")
    assert {disk.project(name) for name in ("clone", "one/src", "branch", "two")} == {NAME}
    assert b"hunter2" not in (disk.root / "data/vlk.db.projects").read_bytes()


def test_a_lesson_is_told_through_a_rename_a_first_origin_and_a_transfer(disk):
    disk.repository("shop")
    disk.teach("shop", "Indent with tabs")
    first = disk.project("shop")
    disk.move("shop", "store")
    assert disk.project("store") == first
    disk.git("store", "remote", "add", "origin", SHOP)
    assert disk.project("store") == first
    disk.git("store", "remote", "set-url", "origin", "https://example.test/newco/store")
    assert "Indent with tabs" in start(disk, "store")
    disk.repository("fresh", "git@example.test:newco/store")
    assert disk.project("fresh") == first
    disk.repository("shop")
    assert disk.project("shop") != first


def test_after_a_transfer_every_clone_shares_whichever_url_it_has(disk):
    for name in ("first", "second"):
        disk.repository(name, SHOP)
        disk.teach(name, f"Learned in the {name}")
    disk.repository("early", "https://example.test/newco/shop")
    assert disk.project("early") != NAME
    disk.git("second", "remote", "set-url", "origin", "https://example.test/newco/shop")
    disk.repository("late", SHOP)
    assert {disk.project(name) for name in ("second", "first", "early", "late")} == {NAME}


def test_a_new_repository_that_is_pointed_at_a_known_origin_joins_its_project(disk):
    disk.repository("known", SHOP)
    disk.teach("known", "Indent with tabs")
    disk.repository("new")
    assert disk.project("new") != NAME
    disk.git("new", "remote", "add", "origin", SHOP)
    assert disk.project("new") == NAME


def test_a_repository_restored_from_a_backup_is_the_same_and_a_copy_beside_it_is_not(disk):
    disk.repository("shop")
    first = disk.project("shop")
    shutil.copytree(disk.root / "shop", disk.root / "copy")
    shutil.copytree(disk.root / "shop", disk.root / "backup/shop")
    assert disk.project("copy") != first
    shutil.rmtree(disk.root / "shop")
    assert disk.project("backup/shop") == first


@pytest.mark.parametrize("seen_together", [True, False])
def test_repositories_begun_from_one_template_stay_apart(disk, seen_together):
    def begin(name):
        disk.repository(name, STARTER)
        return disk.project(name)

    begin("a")
    if seen_together:
        begin("b")
    disk.git("a", "remote", "set-url", "origin", SHOP)
    disk.teach("a", "Indent with tabs")
    if not seen_together:
        assert begin("b") != disk.project("a")
    disk.git("b", "remote", "set-url", "origin", "https://example.test/acme/blog")
    assert disk.project("b") != disk.project("a")


def test_a_clone_that_sets_out_alone_leaves_the_template_its_memory(disk):
    disk.repository("starter")
    disk.teach("starter", "Keep the placeholders")
    disk.git(".", "clone", "starter", "shop")
    assert disk.project("shop") == disk.project("starter")
    disk.git("shop", "remote", "set-url", "origin", SHOP)
    assert (disk.project("shop"), disk.project("starter")) == (NAME, str(disk.root / "starter"))


@pytest.mark.parametrize("origin", [None, SHOP])
def test_repositories_mounted_at_one_path_in_turn_stay_apart(disk, origin):
    disk.repository("a")
    disk.repository("b", origin)
    projects = []
    for name in "abab":
        disk.move(name, "work")
        disk.teach("work", f"Learned in {name}")
        projects.append(disk.project("work"))
        disk.move("work", name)
    assert projects[0] == projects[2] != projects[1] == projects[3]


def test_folders_in_a_home_that_is_a_repository_stay_apart(disk, home):
    disk.repository(home, "git@example.test:dev/dotfiles")
    folders = [home, disk.folder(home / "notes"), disk.folder(home / "taxes")]
    assert [disk.project(folder) for folder in folders] == ["example.test/dev/dotfiles", *map(str, folders[1:])]


def test_a_subfolder_of_a_plain_project_is_in_it_unless_that_holds_repositories(disk):
    disk.teach("notes", "Write in English")
    disk.teach("notes/2026/june", "Date each page")
    assert query(disk.database, "SELECT DISTINCT project FROM agent_timeline") == [(str(disk.root / "notes"),)]
    for name in ("code/one", "code/two"):
        disk.repository(name)
    assert disk.project("code") != disk.project(disk.folder("code/scratch"))


def test_a_submodule_is_part_of_its_superproject_and_a_nested_repository_is_not(disk):
    disk.repository("library", "https://example.test/acme/library")
    disk.teach("library", "Keep the API stable")
    disk.repository("shop", SHOP)
    disk.git("shop", "submodule", "add", disk.root / "library", "vendor/library")
    disk.repository("shop/other")
    assert disk.project("shop/vendor/library") == disk.project("shop/vendor/library", home="shop") == NAME
    assert disk.project("shop/other", home="shop") == str(disk.root / "shop/other")


def test_a_session_whose_worktree_is_removed_stays_in_its_project(disk):
    disk.repository("shop")
    disk.git("shop", "worktree", "add", "../branch")
    disk.teach("shop", "Indent with tabs")
    assert "Indent with tabs" in start(disk, "branch")
    disk.git("shop", "worktree", "remove", "../branch")
    assert "Indent with tabs" in start(disk, "branch", "compact")
    assert disk.project("branch/src") == disk.project("shop")


def test_a_past_session_belongs_to_the_origin_that_it_recorded(disk):
    def project(folder, origin=""):
        return past_scope(settings.load(), str(disk.root / folder), origin).project

    disk.repository("shop")
    own = disk.project("shop")
    for action, url in (("add", SHOP), ("set-url", "https://example.test/newco/shop")):
        disk.git("shop", "remote", action, "origin", url)
        disk.project("shop")
    assert project("gone", "https://example.test/acme/shop.git") == project("shop", SHOP) == project("shop") == own
    assert project("shop", "https://example.test/acme/blog") == "example.test/acme/blog"


SSH_CONFIG = """\ufeff# mine\r
Include conf.d/*\r
Host work *.short !secret.short\r
    hostname = "Example.test"  # the office\r
Host github.com\r
    HostName ssh.github.com\r
Host git.corp.test\r
    HostName 10.0.0.5\r
Host *\r
    HostName %h\r
"""


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("git@work:acme/shop.git", NAME),
        ("ssh://git@a.short:22/acme/shop", NAME),
        ("included:acme/shop", NAME),
        ("ex:acme/shop", NAME),
        ("secret.short:acme/shop", "secret.short/acme/shop"),
        ("https://work/acme/shop", "work/acme/shop"),
        ("git@github.com:acme/shop", "github.com/acme/shop"),
        ("git@git.corp.test:acme/shop", "git.corp.test/acme/shop"),
    ],
)
def test_an_alias_for_a_host_is_resolved(disk, home, url, name):
    (disk.folder(home / ".ssh/conf.d") / "more").write_text("Host included\nHostName example.test\n")
    (home / ".ssh/config").write_bytes(SSH_CONFIG.encode())
    (home / ".gitconfig").write_text('[url "git@work:"]\n\tinsteadOf = ex:\n')
    assert resolved(url) == name


@pytest.mark.parametrize("order", [("aliased", "direct"), ("direct", "aliased")])
def test_clones_through_an_alias_share_and_keep_what_was_stored_under_its_spelling(disk, home, order):
    (disk.folder(home / ".ssh") / "config").write_text("Host work\nHostName example.test\n")
    disk.repository("aliased", "git@work:acme/shop.git")
    disk.repository("direct", SHOP)
    stored_before_the_list(disk, "work/acme/shop")
    for name in order:
        disk.project(name)
    assert {disk.project(name) for name in order} == {"work/acme/shop"}


def test_what_was_stored_before_the_list_stays_with_its_project(disk):
    disk.repository("shop")
    for folder in ("shop", "notes", "notes/own"):
        stored_before_the_list(disk, disk.folder(folder))
    disk.git("shop", "remote", "add", "origin", SHOP)
    projects = [disk.project(disk.folder(name)) for name in ("shop", "notes/sub", "notes/own")]
    assert projects == [str(disk.root / name) for name in ("shop", "notes", "notes/own")]


def test_a_team_knows_a_project_by_the_name_under_which_it_was_joined(disk):
    disk.repository("shop")
    disk.teach("shop", "Indent with tabs")
    disk.run("shop", "remember", "Prices are in cents")
    disk.git("shop", "remote", "add", "origin", SHOP)
    assert f"Sharing {NAME}" in disk.run("shop", "team", "join")
    disk.git("shop", "remote", "set-url", "origin", "https://example.test/newco/store")
    assert f"Sharing {NAME}" in disk.run("shop", "team", "join")
    leaving = [json.loads(line) for line in disk.run("shop", "sync", "--dry-run").splitlines() if line[:1] == "{"]
    entries = [(record["role"], record["project"]) for record in leaving if record["record"] == "entry"]
    assert entries == [("lesson", NAME), ("episode", NAME)]
    assert "Indent with tabs" in disk.run("shop", "search", "tabs")


def test_a_backup_knows_a_project_by_the_origin_that_it_got_later(disk):
    disk.repository("shop")
    disk.teach("shop", "Indent with tabs")
    disk.git("shop", "remote", "add", "origin", SHOP)
    disk.project("shop")
    disk.run(".", "backup", "moved.db")
    disk.repository("elsewhere", SHOP)
    assert "Indent with tabs" in disk.run("elsewhere", "brief", "--database", disk.root / "moved.db")


def test_copies_of_a_template_that_follow_each_other_stay_apart(disk):
    disk.repository("template")
    projects = set()
    for name in ("first", "second", "third"):  # a file system gives each the inodes of the one before
        shutil.copytree(disk.root / "template", disk.root / name)
        projects.add(disk.project(name))
        shutil.rmtree(disk.root / name)
    assert len(projects) == 3


def test_looking_writes_nothing_and_a_torn_line_is_passed_over(disk):
    disk.repository("shop", SHOP)
    disk.run("shop", "status")
    assert not disk.database.parent.exists()
    disk.project("shop")
    listed = disk.root / "data/vlk.db.projects"
    listed.write_bytes(listed.read_bytes()[:-20])
    assert disk.project("shop") == disk.project("shop") == NAME
    assert len(checkouts.all_placed(str(disk.database))) == 1
