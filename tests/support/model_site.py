"""A finite site of ordinary parts, which knows what a crawl should find, and can change and fail."""

import itertools
from collections import Counter, defaultdict
from datetime import date, timedelta

from tests.support.samples import PDF
from tests.support.site import Reply, redirect

TEMPLATE = """<revisit every="1h"/><blocked css="#captcha"/>
<login url="{login}"><param name="user" value="u"/><param name="pass" value="p"/></login>
<page name="home" url="/$">
  <follow page="category" css="a.category"/><follow page="news" css="a.news"/><follow page="gallery" css="a.gallery"/>
  <follow page="day" css="a.day"/><follow page="viewer" css="a.viewer"/><follow page="ledger" css="a.ledger"/>
</page>
<page name="category"><follow page="category" css="a.next, a.category"/><follow page="product" css="li a"/></page>
<page name="product">
  <record name="products" key="id"><field name="id" css="b"/><field name="value" css="i"/></record>
</page>
<page name="news">
  <follow page="news" css="a.next" stop="known"/>
  <follow page="notice" css="li"><field name="id" css="a"/></follow>
</page>
<page name="notice"><record name="notices" key="id"><field name="id"/><field name="value" css="i"/></record></page>
<page name="gallery"><images/><follow page="gallery" css="a.next"/></page>
<page name="day">
  <follow page="day" css="a.next"/>
  <record name="events" css="li" key="id"><field name="id" css="b"/><field name="value" css="i"/></record>
</page>
<page name="viewer"><follow page="viewer" css="a.next"/><follow page="paper" css="iframe"/></page>
<page name="paper">
  <record name="papers" key="id"><field name="id" css="b"/><field name="value" css="i"/></record>
</page>
<page name="ledger">
  <follow page="ledger" css="a.next"/>
  <record name="gifts" css="li"><field name="id" css="b"/><field name="value" css="i"/></record>
</page>"""
TABLES = ("products", "notices", "events", "papers", "gifts")

FAULTS = [
    Reply("<h1>Internal Server Error</h1>", 500),
    Reply("<h1>Forbidden</h1>", 403),
    redirect("/"),
    "<title>Maintenance</title><h1>Down for maintenance</h1><p>We will be back soon.</p>",
    "<p>系统繁忙，请稍后再试</p>",
    '<title>Shop</title><form id="captcha"><b>Robot check</b><i>Type the letters</i></form>',
]
_LOGIN = '<h1>Sign in</h1><form method="post"><input name="user"><input type="password" name="pass"></form>'


def _values(name, value):
    return f"<b>{name}</b> <i>{value}</i>"


class ModelSite:
    """`rows` counts each (table, id, value) that the site shows. `routes` has, for each, the paths that lead to it."""

    def __init__(self, site, chance, *, protected):
        self.site, self._chance, self._protected = site, chance, protected
        self._ids = itertools.count(1)
        self._size = chance.randint(2, 4)
        self._tree = {"/c/a": ["/c/a/x", "/c/a/y"], "/c/a/x": [], "/c/a/y": ["/c/a/y/z"], "/c/a/y/z": [], "/c/b": []}
        self._products = {path: self._new(chance.randint(2, 7)) for path, below in self._tree.items() if not below}
        self._pinned, self._notices, self._papers = self._new(1), self._new(8), self._new(3)
        self._pictures = self._new(7)
        self._events = {day: self._new(1) for day in range(12) if chance.random() < 0.35 or day == 11}
        self._gifts = [(chance.choice("AB"), chance.choice("12")) for _ in range(5)]
        self.faults, self.session_length, self._sessions = {}, 10**6, []
        site.fallback = self._answer
        self._publish()

    def _new(self, count):
        """Ids count up from 1 on every host, as they do on mirrors of one system."""
        return {f"n{next(self._ids)}": str(self._chance.randrange(100)) for _ in range(count)}

    def change(self):
        chance = self._chance
        for entries in (*self._products.values(), self._pictures):
            if len(entries) > 2 and chance.random() < 0.5:
                del entries[chance.choice(list(entries))]
            older = dict(entries)
            entries.clear()
            entries.update(self._new(chance.choice([0, 0, 1, self._size])) | older)
        self._notices = self._new(chance.choice([0, 1, 2 * self._size])) | self._notices
        self._papers |= self._new(chance.randrange(2))
        self._events.setdefault(chance.randrange(12), self._new(1))
        self._gifts.insert(0, (chance.choice("ABC"), chance.choice("12")))
        for entries in (*self._products.values(), self._notices, self._papers, *self._events.values()):
            entries[chance.choice(list(entries))] = str(chance.randrange(100))
        self._publish()

    def _publish(self):
        self.pages, self.rows, self.routes = {}, Counter(), defaultdict(set)
        parts = ["category /c/a", "category /c/b", "news /news", "gallery /gallery", "ledger /gifts"]
        parts += ["day /diary?date=2026-01-01", "viewer /view.php?id=1"]
        self._page("/", "".join('<a class="{}" href="{}">More</a>'.format(*part.split()) for part in parts))
        self._category("/c/a", ["/"])
        self._category("/c/b", ["/"])
        for route, names in self._list("/news", ["/"], self._notices, self._notice_row):
            for name in names:
                is_file = self._notice_path(name).endswith(".pdf")
                self._detail("notices", self._notice_path(name), name, "" if is_file else self._notices[name], route)
        for route, names in self._list("/gallery", ["/"], self._pictures, lambda name: f'<img src="/{name}.png">'):
            for name in names:
                self._expect(("images", f"/{name}.png", ""), route)
        # The numbered row keeps whole pages apart: an equal page at the end is a server's answer past the end.
        gifts = [gift for n, each in enumerate(self._gifts[::-1]) for gift in (each, (f"Fund {n}", "9"))][::-1]
        for route, some in self._list("/gifts", ["/"], gifts, lambda gift: f"<li>{_values(*gift)}</li>", size=4):
            for gift in some:
                self._expect(("gifts", *gift), route, again=True)
        days = [f"/diary?date={date(2026, 1, 1) + timedelta(day)}" for day in range(12)]
        for day, route in enumerate(self._chain(days, ["/"], lambda day: self._day(self._events.get(day, {})))):
            for name, value in self._events.get(day, {}).items():
                self._expect(("events", name, value), route)
        papers = list(self._papers)
        viewers = [f"/view.php?id={n + 1}" for n in range(len(papers))]
        for n, route in enumerate(self._chain(viewers, ["/"], lambda n: f'<iframe src="/paper/{papers[n]}"></iframe>')):
            self._detail("papers", f"/paper/{papers[n]}", papers[n], self._papers[papers[n]], route)

    @staticmethod
    def _day(events):
        return "".join(f"<li>{_values(*event)}</li>" for event in events.items()) or "<p>No events</p>"

    @staticmethod
    def _notice_path(name):
        return f"/notice/{name}.pdf" if name.endswith("7") else f"/notice/{name}"

    def _notice_row(self, name):
        return f'<li><a href="{self._notice_path(name)}">{name}</a></li>'

    def _category(self, path, route):
        """A parent previews the first page of its first list. Every page has the pinned product on top."""

        def row(name):
            return f'<li><a href="/product/{name}">{name}</a></li>'

        pinned, first = "".join(map(row, self._pinned)), path
        while self._tree[first]:
            first = self._tree[first][0]
        products = self._products[first] | self._pinned
        if children := self._tree[path]:
            preview = list(self._products[first])[: self._size]
            below = "".join(f'<a class="category" href="{child}">More</a>' for child in children)
            self._page(path, pinned + "".join(map(row, preview)) + below)
            pages = [([*route, path], preview)]
        else:
            pages = self._list(path, route, self._products[path], row, top=pinned)
        for way, names in pages:
            for name in (*self._pinned, *names):
                self._detail("products", f"/product/{name}", name, products[name], way)
        for child in children:
            self._category(child, [*route, path])

    def _list(self, path, route, entries, row, top="", size=None):
        size, entries = size or self._size, list(entries)
        parts = [entries[start : start + size] for start in range(0, len(entries), size)]
        paths = [path, *(f"{path}?page={n + 2}" for n in range(len(parts) - 1))]
        return list(zip(self._chain(paths, route, lambda n: top + "".join(map(row, parts[n]))), parts, strict=True))

    def _chain(self, paths, route, body):
        for n, path in enumerate(paths):
            self._page(
                path, body(n) + "".join(f'<a class="next" href="{each}">Next</a>' for each in paths[n + 1 :][:1])
            )
        return [[*route, *paths[: n + 1]] for n in range(len(paths))]

    def _detail(self, table, path, name, value, route):
        if path.endswith(".pdf"):
            self.pages[path] = PDF
        else:
            self._page(path, _values(name, value))
        self._expect((table, name, value), [*route, path])

    def _expect(self, row, route, *, again=False):
        self.rows[row] = self.rows[row] + 1 if again else 1
        self.routes[row].update(route)

    def _page(self, path, body):
        self.pages[path] = f'<title>Shop</title><nav><a href="/">Home</a></nav>{body}<footer>Open every day</footer>'

    def _answer(self, hit):
        if hit.path.startswith("/login"):
            if hit.method == "GET":
                return _LOGIN
            self._sessions.append(self.session_length)
            return Reply("<p>Welcome</p>", headers={"Set-Cookie": f"session={len(self._sessions) - 1}"})
        if self._protected and hit.path != "/robots.txt":
            number = (hit.headers["Cookie"] or "").partition("=")[2]
            if not number or not self._sessions[int(number)]:
                return redirect("/login")
            self._sessions[int(number)] -= 1
        return self.faults.get(hit.path) or self.pages.get(hit.path) or Reply("<h1>Not found</h1>", 404)
