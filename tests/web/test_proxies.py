import pytest

from webharvest.web.proxies import ProxyRules, proxy_url


@pytest.mark.parametrize(
    ("written", "url"),
    [
        ("proxy.test:8080", "http://proxy.test:8080"),
        (" HTTP://proxy.test/ ", "http://proxy.test:1080"),
        ("https://proxy.test", "https://proxy.test:443"),
        ("socks://[::1]:9050", "socks4://[::1]:9050"),
        ("socks5h://me:p@ss/#@proxy.test", "socks5h://me:p%40ss%2F%23@proxy.test:1080"),
    ],
)
def test_a_proxy_is_read_as_curl_reads_it(written, url):
    assert proxy_url(written) == proxy_url(url) == url


@pytest.mark.parametrize(
    "written",
    ["ftp://a.test", "http://a.test:1,http://b.test:2", "http://a.test:1,http://me@b.test", "a:99999", "http://"],
)
def test_anything_else_is_refused(written):
    with pytest.raises(ValueError):
        proxy_url(written)


@pytest.mark.parametrize(
    ("no_proxy", "url", "is_direct"),
    [
        ("*", "http://10.1.2.3/", True),
        ("a.test", "http://www.a.test/", True),
        (".A.test", "https://a.test./", True),
        ("a.test", "http://data.test/", False),
        ("b.test a.test:81", "http://a.test:81/", True),
        ("a.test:81", "http://a.test/", False),
        ("10.0.0.0/8", "http://10.1.2.3/", True),
        ("2.3", "http://10.1.2.3/", False),
        ("::1", "http://[::1]:81/", True),
    ],
)
def test_no_proxy(no_proxy, url, is_direct):
    assert (ProxyRules({"all": "p.test:1", "no": no_proxy}).for_url(url) is None) == is_direct


def test_the_variable_of_the_scheme_comes_before_all_proxy():
    rules = ProxyRules({"https": "a.test:1", "http": "", "socks": "http://b.test:2"})
    assert rules.by_scheme == {"http": "socks5h://b.test:2", "https": "http://a.test:1"}
