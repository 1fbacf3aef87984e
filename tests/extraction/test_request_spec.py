import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webharvest.extraction.request_spec import CustomRequest, FollowState, RequestSpec
from webharvest.store.frontier.entries import Outlinks

# As release 0.1.0 stored them.
STORED = [
    '{"page":"item","state":{"fields":{"day":["date","2026-03-05"],"n":["integer",3]}},"carrier":"0a1b"}',
    '{"page":"list","body":"p=2","content_type":"text/plain","state":{"posted":"p=2","counters":{"p":2},'
    '"used":{"0":4},"seen":["aa","bb","cc"],"pages":3,"empty":1},"paging":true,"stop_known":true}',
    '{"seed":true,"lastmod":1767225600.0}',
    '{"refused":"on another site","template":"shop"}',
    '{"template":"site","page":"page","moved":true}',
    '{"request":{}}',
    '{"request":{"callback":"detail","errback":"failed","meta":{"a":[1]},"cb_kwargs":{"n":2}},"method":"PUT"}',
]

names = st.text(max_size=3)
states = st.builds(
    FollowState,
    fields=st.dictionaries(names, st.lists(names | st.integers(-9, 9), max_size=2), max_size=2),
    counters=st.dictionaries(names, st.integers(-9, 9), max_size=2),
    seen=st.lists(names, max_size=3).map(tuple),
)
specs = st.builds(
    RequestSpec,
    url=names,
    key=st.binary(max_size=4),
    page=st.none() | names,
    body=st.none() | names,
    state=states,
    paging=st.booleans(),
    custom=st.none() | st.builds(CustomRequest, callback=st.none() | names),
)


@pytest.mark.parametrize("stored", STORED)
def test_a_spec_of_the_first_release_keeps_its_values_and_its_fingerprint(stored):
    spec, old = RequestSpec.decode(b"k", "http://a.test/", stored.encode()), json.loads(stored)

    assert json.loads(spec.encode()) == old
    assert repr(spec.extraction_input(with_seen=True)) == repr([old.get("state", {}), old.get("request")])


@given(st.lists(specs, max_size=3))
def test_specs_come_back_from_the_store_as_they_were(some):
    assert [RequestSpec.decode(spec.key, spec.url, spec.encode()) for spec in some] == some
    assert Outlinks.unpack(Outlinks(["u"], ["f"], some).pack()) == Outlinks(["u"], ["f"], some)


def test_equal_specs_have_one_encoding():
    assert RequestSpec("http://a.test/", state=FollowState(fields={})).encode() is None
    assert RequestSpec(page="p", state=FollowState()).encode() == b'{"page":"p"}'
