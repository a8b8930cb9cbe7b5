import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vlk.commands import dialects, shell_words
from vlk.commands.action import action_of, filter_of, only_looks
from vlk.commands.pipelines import join_path, pipelines_of
from vlk.knowhow.rules.words import spelled
from vlk.model import Edit, Step

SHOP = r"C:\Users\dev\shop"


def action(command):
    return action_of(Step(command, "", folder=SHOP))


@pytest.mark.parametrize(
    "command",
    [
        r"pytest tests\test_cart.py",
        r"pytest .\tests\test_cart.py",
        r"pytest C:\Users\dev\shop\tests\test_cart.py",
        r"cd c:\Users\dev\shop\; pytest tests/test_cart.py",
        r"cd /c/Users/dev/shop && pytest tests/test_cart.py",
        r"& 'C:\Program Files\Python311\python.exe' -m pytest tests\test_cart.py 2>&1 | Out-String",
        r'Set-Location -Path "C:\Users\dev\shop\"; if ($?) { .venv\Scripts\pytest.exe tests\test_cart.py }',
        "$ErrorActionPreference = 'Stop'; $env:PYTHONPATH = 'src'; pytest `\r\n  tests/test_cart.py 2>$null",
        r"pytest tests\test_cart.py; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }",
        r"$out = pytest tests\test_cart.py 2>&1; $out | ForEach-Object { $_.Trim() }; $LASTEXITCODE",
        r"pytest tests\test_cart.py *>&1 | Out-File -Encoding utf8 log.txt; Get-Content log.txt",
        r"""powershell.exe -NoProfile -Command 'cd C:\Users\dev\shop\; pytest "tests\test_cart.py"' """,
        r'cd /d C:\Users\dev\shop && set "PYTHONPATH=src" && pytest tests\test_cart.py 2>nul',
        r'cmd.exe /d /c "@echo off & if exist .venv call .venv\Scripts\activate.bat & pytest tests\test_cart.py"',
    ],
)
def test_one_check_however_a_windows_shell_spells_it(command):
    assert action(command).check == "C:/Users/dev/shop\npytest tests/test_cart.py"
    assert not action(command).edits


@pytest.mark.parametrize(
    "command",
    [
        r"Set-Content -Encoding utf8 -Value 'x = ''a''' -Path src\cart.py",
        "@'\nx = 'a'\n'@ | Set-Content -LiteralPath src\\cart.py -NoNewline",
        r""""x = 'a'" | Out-File src\cart.py -Force""",
        r'''cmd /c "echo x = 'a' > src\cart.py"''',
    ],
)
def test_a_file_that_is_written_is_an_edit(command):
    assert action(command).edits == (Edit("src/cart.py", "+x = 'a'"),)


def test_replacing_text_in_a_file_is_an_edit_of_it():
    command = r"(Get-Content src\cart.py) -replace 'cost', 'price' | Set-Content src\cart.py"
    assert [edit.path for edit in action(command).edits] == ["src/cart.py"]


@pytest.mark.parametrize("command", ["$env:SHOP_DB='in memory'; pytest", 'set "SHOP_DB=in memory" && pytest'])
def test_a_variable_that_is_set_first_belongs_to_the_command_and_is_told_as_it_was_typed(command):
    [[call]] = pipelines_of(command)
    assert spelled([*call.variables, *call.words]) == command


def test_cmdlets_look_and_filter():
    assert only_looks(r"Get-ChildItem src\ -Recurse | Where-Object { $_.Name -match 'a;b' } | Select-String Error")
    assert filter_of("pytest 2>&1 | Select-Object -Last 20")[:2] == ("tail", 20)


@pytest.mark.parametrize(
    ("folder", "path", "joined"),
    [
        (SHOP, r"d:\other", "D:/other"),
        (SHOP, r"\temp", "C:/temp"),
        (SHOP, r"..\..\..\..", "C:/"),
        (SHOP, r"\\server\share\x", "//server/share/x"),
        ("/home/dev", "/c/data", "/c/data"),
    ],
)
def test_drive_letters_and_backslashes(folder, path, joined):
    assert join_path(folder, path) == joined


@pytest.mark.parametrize(
    "command",
    [
        "cat > build.ps1 <<'EOF'\n$env:A = 1\nif ($?) { Get-Item C:\\a\\ }\nEOF",
        "grep -rn 'Set-Content; $env:' . 2>/dev/null",
        r"find . -name '*.py' -exec grep -l a\ b {} \;",
        "set -e; FOO=1 make &",
    ],
)
def test_a_posix_line_that_only_quotes_another_shell_is_read_as_before(command):
    assert dialects.split(command) == shell_words.split(command)


PIECES = [
    "a",
    " ",
    "'",
    '"',
    "`",
    "^",
    "\\",
    "\n",
    "$x",
    "=",
    "if",
    "set",
    "Out-File",
    "@'\n",
    "\n'@",
    "2",
    *"(){}|&;<>#$@",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.sampled_from(["pwsh", "cmd"]))
def test_broken_syntax_is_read_as_far_as_it_goes(line, shell):
    assert all(part.words or part.redirections for part in dialects.split(line, shell))
    action(f"$env:A=1; {line}" if shell == "pwsh" else f"cd /d . & {line}")
