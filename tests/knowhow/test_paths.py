import pytest


def find(shop, wrong, right, sessions=1):
    for _ in range(sessions):
        session = shop.session()
        session.read(wrong)
        session.read(right)


@pytest.mark.parametrize(
    ("wrong", "right"),
    [("billing/table.py", "billing/rates/table.py"), (".lint.yml", ".lint.yaml"), ("log/logging.go", "log/logger.go")],
)
def test_a_guessed_file_is_corrected_by_the_read_that_finds_it(shop, wrong, right):
    shop.put(right)
    find(shop, wrong, right)
    line = f"`{wrong}` does not exist; it is `{right}`"
    assert line in shop.session().fail(f"cat {wrong}", f"cat: {wrong}: No such file or directory")
    assert line in shop.briefing()


@pytest.mark.parametrize(
    ("wrong", "other"),
    [("src/cart.py", "src/tax.py"), ("src/cart_test.go", "src/cart.go"), ("api/index.ts", "web/index.ts")],
)
def test_another_file_is_no_remedy(shop, wrong, other):
    shop.put(other)
    find(shop, wrong, other)
    assert shop.facts() == []


def test_many_wrong_paths_under_one_wrong_folder_make_one_fact(shop):
    shop.put("cli/add.go", "cli/list.go", "cli/show.go")
    find(shop, "cli/commands/add.go", "cli/add.go")
    find(shop, "cli/commands/list.go", "cli/list.go")
    assert shop.facts() == ["`cli/commands/` does not exist; look in `cli/`"]
    assert "The path is `cli/show.go`" in shop.session().read("cli/commands/show.go")
    assert "look in `cli/`" in shop.session().search("cli/commands")


def test_a_path_that_is_only_missing_is_briefed_but_not_repeated_at_the_failure(shop):
    shop.put("src/a.py")
    error = "rg: tests: No such file or directory (os error 2)"
    shop.teach("rg total src tests", error, "rg total src")
    assert shop.session().fail("rg tax tests docs", error) == ""
    assert "`tests` does not exist" in shop.briefing()


def test_what_the_error_itself_suggests_is_briefed_but_not_repeated(shop):
    shop.put(".lint.yaml")
    find(shop, ".lint.yml", ".lint.yaml")
    error = "File does not exist. Did you mean .lint.yaml?"
    assert shop.session().fail(str(shop.root / ".lint.yml"), error, tool="read") == ""
    assert ".lint.yaml" in shop.briefing()


def test_a_path_that_has_gone_or_come_is_left_out_and_a_call_that_shows_it_ends_the_fact(shop):
    shop.put("lib/table.py")
    find(shop, "table.py", "lib/table.py", sessions=2)
    (shop.root / "lib/table.py").rename(shop.root / "table.py")
    assert shop.briefing() == "" and shop.facts()
    shop.session().read("table.py")
    assert shop.facts() == []


def test_a_shell_left_in_a_subfolder_is_told_where_it_is_and_teaches_nothing(shop):
    shop.put("api/src/cart.py")
    session = shop.session()
    error = "fatal: pathspec 'api/src/cart.py' did not match any files"
    answer = session.fail("git add api/src/cart.py", error, folder="api")
    assert "the shell is in `api`, and `api/src/cart.py` exists from the repository root" in answer
    session.run(f"cd {shop.root} && git add api/src/cart.py", folder="api")
    assert shop.facts() == []
    assert session.fail("git add api/src/tax.py", error.replace("cart", "tax"), folder="api") == ""
