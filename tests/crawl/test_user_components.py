import pytest
from scrapy.crawler import Crawler

from webharvest.crawl.user_components import why_one_process
from webharvest.spiders import generated


class Counting:
    pass


class Modest:
    needs_one_process = False


class Subclass(generated("site")):
    pass


class ModestSubclass(Subclass):
    needs_one_process = False


@pytest.mark.parametrize(
    ("spider", "settings", "expected"),
    [
        (generated("site"), {}, False),
        (generated("site"), {"WEBHARVEST_STARTED_BY_COMMAND": False}, True),
        (generated("site"), {"ITEM_PIPELINES": {Modest: 5, Counting: None}}, False),
        (generated("site"), {"ITEM_PIPELINES": {Modest: 5}, "EXTENSIONS": {Counting: 0}}, True),
        (Subclass, {}, True),
        (ModestSubclass, {}, False),
    ],
)
def test_one_process_unless_all_of_the_users_code_can_do_without(spider, settings, expected):
    assert bool(why_one_process(Crawler(spider, {"WEBHARVEST_STARTED_BY_COMMAND": True, **settings}))) is expected
