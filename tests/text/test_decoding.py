import pytest

from vlk.text.decoding import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_text_is_read_exactly_however_it_was_saved(encoding):
    assert decode("a = 'größe 価格'\r\n".encode(encoding)) == "a = 'größe 価格'\r\n"
