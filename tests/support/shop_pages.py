"""The templates and pages of a small shop."""

import pytest

on_both_stores = pytest.mark.parametrize("shop", ["sqlite", "postgresql"], indirect=True)

FIELDS = '<field name="name" css="b"/><field name="price" css="i"/>'


def rows_template(fields=FIELDS, key='key="name"', follow="", revisit=""):
    return f'{revisit}<page name="list">{follow}<record name="goods" css="li" {key}>{fields}</record></page>'


def paged_template(stop="", **more):
    return rows_template(follow=f'<follow page="list" css="a.next" {stop}/>', **more)


def details_template(fields=FIELDS, revisit="", follow=""):
    return f"""{revisit}
        <page name="list" url="/$|/list">{follow}<follow page="item" css="li a"/></page>
        <page name="item"><record name="goods" key="name">{fields}</record></page>"""


def item(name, price, extra=""):
    return f"<b>{name}</b>{'' if price is None else f'<i>{price}</i>'}{extra}"


def rows(prices, next_page=None):
    listed = "".join(f"<li>{item(name, price)}</li>" for name, price in prices.items())
    return f"<ul>{listed}</ul>" + (f'<a class="next" href="{next_page}">next</a>' if next_page else "")


def index(names, next_page=None):
    listed = "".join(f'<li><a href="/{name}">{name}</a></li>' for name in names)
    return f"<ul>{listed}</ul>" + (f'<a class="next" href="{next_page}">next</a>' if next_page else "")


def stock(site, prices):
    site["/"] = index(prices)
    for name, price in prices.items():
        site[f"/{name}"] = item(name, price)


def paginate(site, names, size=2, page=lambda names, next_page: rows(dict.fromkeys(names, 1), next_page)):
    parts = [names[start : start + size] for start in range(0, len(names), size)]
    for n, part in enumerate(parts, 1):
        site["/" if n == 1 else f"/list{n}"] = page(part, f"/list{n + 1}" if n < len(parts) else None)
