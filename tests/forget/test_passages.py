import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vlk.forget.rules import Passages
from vlk.text.quote import inline, quote

WORDS = st.lists(
    st.sampled_from(['say "hi"', "C:\\new", "<my_tag>", "ключ", "`ls`", "a-1", "x", "it's", "🙂"]), min_size=4
)
COPIES = {
    "in JSON": lambda text: json.dumps({"command": text}),
    "in JSON twice": lambda text: json.dumps([json.dumps(text, ensure_ascii=False)]),
    "quoted": lambda text: "Vlk:\n" + quote(text),
    "clipped": lambda text: inline(text, 40),
    "its end": lambda text: "…" + text[text.index(" ") :],
}


@settings(max_examples=60)
@given(WORDS, st.sampled_from(sorted(COPIES)))
def test_a_copy_is_recognised_and_sql_cannot_pass_over_it(words, form):
    text = "the plumbago zither " + " ".join(words)
    copy, passages = COPIES[form](text), Passages([text])
    assert passages.are_in(copy)
    assert any(needle in copy for needle in passages.needles())


@pytest.mark.parametrize(
    ("passage", "text"),
    [("KeyError: 'tax", "KeyError: 'taxes'"), ("assert 1 == 2", "assert 1 != 2"), ("- x = total()", "  x = total()")],
)
def test_another_text_is_no_copy(passage, text):
    assert not Passages([passage]).are_in(text, digested=True)
