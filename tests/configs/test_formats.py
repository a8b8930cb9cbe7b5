import io
import json
import tomllib

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from vlk.commands import dialects
from vlk.configs import commands
from vlk.configs.formats.jsonc import Json
from vlk.configs.formats.toml import Toml
from vlk.configs.formats.yaml import Yaml
from vlk.model import VlkError

ENTRY = {"command": '/opt/it\'s "a" #dir: é😀\\x/vlk-core', "args": ["--on", "yes", "010"], "env": {"A": "on"}}

LAYOUTS = [
    (Json, '{"a": 1}'),
    (Json, '{\n\t"a": "http://x/*y*/", // why\n\t/* , } */\n}\n'),
    (Json, '// top\n{\n    "servers": {\n        "x": {"command": "x"} // mine\n        // later\n    }\n}\n'),
    (Json, '{"servers":{"x":[1,2,],},"b":null}'),
    (Json, '{\n  "servers": {}\n}'),
    (Json, '{\n  "servers": {\n    "x": 1 }\n}'),
    (Toml, ""),
    (Toml, '# top\nmodel = "m" # why\n\n[servers.x]\nargs = [\n  "[servers.vlk]", # odd\n]\n\n# next\n[tui]\na = 1\n'),
    (Toml, 'servers.x.command = "x"\ntext = """\n[servers.vlk]\n"""\n[[list]]\n"a=b" = 1\n'),
    (Toml, "[servers]\n"),
    (Yaml, ""),
    (Yaml, "# only a comment\n"),
    (Yaml, "---\nservers:   # mine\n    x:\n        args:\n        - a\n\n# next\nb:   'kept'\n...\n"),
    (Yaml, "servers: {}  # none\nb: 1\n"),
    (Yaml, "servers:  # none\nb: 1\n"),
    (Yaml, "servers: {x: {a: 1}, y: 2}\n"),
    (Yaml, "servers:\n  x:\n    text: |\n      a\n\n      # not a comment\nb: 1\n"),
    (Yaml, "base: &base {a: 1}\nservers:\n  x:\n    <<: *base\n  y: *base\nb: 1\n"),
    (Yaml, "servers:\n  x:\n\n# next\nb:\n"),
    (Yaml, '{\n  "a": "😀",\n  "servers": {\n    "x": 1\n  }\n}\n'),
]


@pytest.mark.parametrize(("kind", "text"), LAYOUTS)
def test_an_entry_goes_in_and_out_and_the_text_is_as_it_was(kind, text):
    document = kind("file", text, baseline=text)
    document.put(("servers", "vlk"), {"command": "old"})
    document.put(("servers", "vlk"), ENTRY)
    assert kind("file", document.text).get("servers", "vlk") == ENTRY
    document.remove(("servers", "vlk"))
    assert document.text == text


@pytest.mark.parametrize(
    "text", ["on: [a, b] # c\n", "on: []\n", "on:\n- a # c\nz: 1\n", "on:\n  - a\n", "on: [\n  a, # c\n  b,\n]\n"]
)
def test_a_yaml_list_grows_and_shrinks_in_its_own_style(text):
    document = Yaml("file", text, baseline=text)
    document.append(("on",), "vlk")
    assert document.get("on")[-1] == "vlk"
    document.withdraw(("on",), "vlk")
    assert document.text == text


def test_an_inline_toml_table_takes_an_entry():
    document = Toml("file", 'servers = { x = { command = "x" } } # mine\n')
    document.put(("servers", "vlk"), ENTRY)
    assert tomllib.loads(document.text)["servers"] == {"x": {"command": "x"}, "vlk": ENTRY}
    document.remove(("servers", "vlk"))
    assert tomllib.loads(document.text) == {"servers": {"x": {"command": "x"}}}
    assert document.text.endswith("# mine\n")


def test_a_comment_after_a_removed_toml_table_stays():
    document = Toml("file", '[s.vlk]\ncommand = "x"\n\n[s.vlk.env]\nA = "1"\n\n# about the next\n[tui]\na = 1\n')
    document.remove(("s", "vlk"))
    assert document.text == "\n# about the next\n[tui]\na = 1\n"


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (Json, '{"servers": {\n  // "old": {},\n  "vlk": {"command": "a//b"}\n}}'),
        (Json, '{"servers": {"vlk": {"command": "a//b"} /* old */}}'),
        (Yaml, "servers:\n  # old: {}\n  vlk: {command: a//b}\n"),
        (Toml, '[servers] # old\n[servers.vlk]\ncommand = "a//b"\n'),
    ],
)
def test_an_emptied_table_stays_for_the_sake_of_its_comments(kind, text):
    document = kind("file", text)
    document.remove(("servers", "vlk"))
    assert ("old" in document.text, "vlk" in document.text) == (True, False)


def test_an_edit_that_an_alias_would_spread_is_refused():
    document = Yaml("file", text := "servers: &all\n  x: 1\nother:\n  <<: *all\n")
    with pytest.raises(VlkError, match="without changing something else"):
        document.put(("servers", "vlk"), ENTRY)
    assert document.text == text


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (Json, '{\n/* a\nb */ "a": tru}'),
        (Json, '{\n"a": 1,\n/* open'),
        (Json, '{\n"a":\n[,]}'),
        (Toml, "a = 1\n\nb = \n"),
        (Toml, "[t]\na = 1\na = 2\n"),
        (Yaml, "a: 1\nb:\n\t- c\n"),
        (Yaml, "a: 1\nb: 2\na: 3\n"),
        (Yaml, "a: 1\nb: 2\nc: \x00\n"),
    ],
)
def test_a_syntax_error_names_its_line(kind, text):
    with pytest.raises(VlkError, match=r"file is not valid .*line 3\b"):
        kind("file", text)


@pytest.mark.parametrize(
    ("kind", "text"), [(Json, "[1]"), (Json, "null"), (Json, '{"a":' * 5000), (Yaml, "a: &a [*a]"), (Yaml, "x")]
)
def test_what_is_no_plain_table_is_refused(kind, text):
    with pytest.raises(VlkError, match="is not valid"):
        kind("file", text)


words = st.text('ab é"\\/*#,:[]{}=-\n', max_size=6)
names = st.sampled_from(["a", "b", "c d", "e.f"])
values = st.recursive(
    words | st.integers(0, 9) | st.booleans(),
    lambda inner: st.lists(inner, min_size=1, max_size=3) | st.dictionaries(names, inner, min_size=1, max_size=3),
    max_leaves=5,
)
tables = st.dictionaries(names, values, min_size=1, max_size=3)


def as_yaml(data, flow):
    writer = YAML(typ="safe", pure=True)
    writer.default_flow_style = flow
    writer.dump(json.loads(json.dumps(data)), text := io.StringIO())
    return text.getvalue()


WRITERS = [
    (Json, json.dumps),
    (Json, lambda data: json.dumps(data, indent=3).replace("\n", " // é, }\n")),
    (Toml, tomlkit.dumps),
    (Yaml, lambda data: as_yaml(data, False)),
    (Yaml, lambda data: as_yaml(data, None)),
]


@pytest.mark.parametrize(("kind", "write"), WRITERS)
@settings(max_examples=40)
@given(servers=st.dictionaries(names, tables, min_size=2, max_size=3), rest=tables, entry=tables)
def test_any_entry_in_any_file_is_added_and_removed_exactly(kind, write, servers, rest, entry):
    data = {"servers": servers, **rest}
    document = kind("file", text := write(data), baseline=text)
    document.put(("servers", "vlk"), entry)
    assert document.data == {**data, "servers": {**servers, "vlk": entry}}
    document.remove(("servers", "vlk"))
    assert document.text == text
    first = next(iter(document.data["servers"]))
    document.remove(("servers", first))
    assert document.data == {**data, "servers": {name: item for name, item in servers.items() if name != first}}


@pytest.mark.parametrize("windows", [False, True])
@given(st.lists(st.text("a é'\"\\$&;|:`", min_size=1), min_size=1, max_size=4))
def test_a_command_line_reads_back_as_its_words(windows, line):
    shell = "pwsh" if windows else "sh"
    assert [part.words for part in dialects.split(commands.join(["run", *line], windows), shell)] == [("run", *line)]


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("/opt/bin/vlk2", []),
        (r"'C:\Tools\VLK-Core.exe' serve", ["serve"]),
        ("uvx --from /src/vlk-core vlk-core serve", ["serve"]),
        ("python3.12 -m vlk hook claude", ["hook", "claude"]),
        ("VLK_PROJECT=a vlk-core hook codex", ["hook", "codex"]),
        ("npx files-server /src/vlk-core", None),
        ("uv run --directory /src/vlk2 other", None),
        ("echo vlk-core hook claude", None),
    ],
)
def test_only_commands_that_run_vlk_count_as_its_own(line, arguments):
    assert commands.vlk_arguments(["sh", "-c", line]) == arguments
