import os
import tempfile

from webharvest.middlewares.cookie_log import CookieLog, SetCookies


def test_every_reader_gets_each_whole_line_once_and_in_order():
    first = SetCookies("http://a.example/", ["a=1"], None, [])
    second = SetCookies("http://b.example/d/", ["b=2", "c=3"], 7, ["a1b2"])
    with tempfile.TemporaryFile() as file:
        one, other = CookieLog(file.fileno()), CookieLog(file.fileno())
        one.append(first)
        assert other.read_new() == [first]
        other.append(second)
        os.write(file.fileno(), b'["http://a.example/",["d=')
        assert (one.read_new(), other.read_new()) == ([first, second], [second])
        os.write(file.fileno(), b'4"],null]\n')
        assert one.read_new() == [SetCookies("http://a.example/", ["d=4"])]
        assert one.read_new() == []
