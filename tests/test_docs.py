"""The manual keeps up with the code, and the public surface changes only on purpose."""

import json
import re
import subprocess
import sys

import pytest

import vlk
from tests import generated
from tests.generated import ROOT
from vlk.settings import PARSERS

PAGES = sorted([ROOT / "README.md", *(ROOT / "docs").rglob("*.md")])


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_public_surface_is_as_in_its_snapshot():
    assert generated.surface() == json.loads(generated.SNAPSHOT.read_text()), "if this only adds, run scripts/docs"


@pytest.mark.parametrize("name", ["docs/commands.md", "docs/how-it-works.md"])
def test_the_commands_and_the_state_diagram_are_up_to_date(name):
    assert "<!-- generated" in page(name) and generated.refreshed(page(name)) == page(name), "run scripts/docs"


def test_every_tool_and_its_arguments_are_documented():
    rows = page("docs/tools.md").splitlines()
    for name, schema in generated.tools().items():
        (row,) = [row for row in rows if row.startswith("|") and f"`{name}`" in row.split("|")[1]]
        assert all(re.search(rf"`{key}\??`", row) for key in schema["properties"].keys() - {"session_id"}), name


def test_every_setting_is_documented():
    assert [name for name in PARSERS if f"| `{name}` | `VLK_{name.upper()}` |" not in page("docs/commands.md")] == []


def test_every_python_name_is_documented_and_the_example_runs(tmp_path):
    text = page("docs/python.md")
    names = [*vlk.__all__, *(name for name in vars(vlk.Memory) if not name.startswith("_"))]
    assert [name for name in names if f"`{name}" not in text] == []
    example = text.partition("```python\n")[2].partition("```")[0]
    printed = subprocess.run([sys.executable, "-c", example], cwd=tmp_path, capture_output=True, text=True).stdout
    assert "[SYSTEM ANCHOR]" in printed and "> + prices.get(item, 0)" in printed


def test_every_command_has_an_example_and_takes_the_database_flags():
    for name, command in generated.commands().items():
        assert f"vlk-core {name}" in command.help and {"--database", "--state-dir"} <= set(generated.flags(command)), (
            name
        )


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [path.name for path in (ROOT / "docs").glob("*.md") if f"docs/{path.name}" not in page("README.md")] == []
