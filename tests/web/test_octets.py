from hypothesis import given
from hypothesis import strategies as st

from webharvest.web.octets import escape_octets, restore_octets


@given(st.binary() | st.text(st.characters(codec="gbk")).map(lambda text: text.encode("gbk")))
def test_any_bytes_come_back(raw):
    assert restore_octets(escape_octets(raw).encode()) == raw
