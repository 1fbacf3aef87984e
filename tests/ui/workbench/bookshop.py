"""An invented Japanese bookshop, with styles, pictures, two list pages and a page for each book."""

BOOKS = [
    ("海辺の図書館", "青葉書房", "1,540", "2026年3月5日", "#2b6cb0"),
    ("はじめての盆栽", "緑風出版部", "2,200", "2026年2月27日", "#2f855a"),
    ("夜行列車の時刻表", "北極星社", "990", "2026年2月20日", "#44337a"),
    ("台所の科学", "青葉書房", "1,870", "2026年2月13日", "#c05621"),
    ("𠮷野の山歩き", "山彦堂", "1,320", "2026年2月6日", "#97266d"),
    ("雨の日の数学", "北極星社", "2,640", "2026年1月30日", "#2c7a7b"),
    ("古い地図を読む", "山彦堂", "3,080", "2026年1月23日", "#975a16"),
    ("猫と暮らす十二か月", "緑風出版部", "1,100", "2026年1月16日", "#4a5568"),
]
PER_PAGE = 6
STYLE = """@import "colours.css";
body { margin: 0; font: 14px/1.5 "Noto Sans CJK JP", sans-serif; color: #2d2a26; background: #faf7f2 }
header { display: flex; gap: 22px; align-items: baseline; padding: 12px 28px; background: var(--brand); color: #fff }
header b { margin-right: auto; font: 700 19px "Noto Serif CJK JP", serif } header a { color: #ffffffcc }
a { color: inherit; text-decoration: none } main { padding: 14px 28px } h1 { margin: 0 0 12px; font-size: 18px }
.books { display: grid; grid-template-columns: 1fr 1fr; gap: 12px; margin: 0; padding: 0 }
.book { display: grid; grid-template-columns: 56px 1fr auto; gap: 3px 14px; padding: 12px; background: #fff;
  border-radius: 6px; box-shadow: 0 1px 3px #0002; justify-items: start; align-items: center }
.book img { grid-row: span 3 } .book h2 { grid-column: span 2; margin: 0; font-size: 15px }
.publisher { grid-column: span 2; color: #777; font-size: 13px } .price { color: #b7322c; font-weight: 700 }
.released { color: #777; font-size: 12px } .pager { margin: 14px; text-align: center }
.pager > * { padding: 4px 12px; border: 1px solid #ddd; border-radius: 4px; background: #fff } th { text-align: left }
"""
COVER = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="56" height="76"><rect width="56" height="76" rx="3" fill="{}"/>'
    '<rect x="36" y="8" width="12" height="42" fill="#fffd"/><circle cx="18" cy="58" r="9" fill="#fff4"/></svg>'
)


def _page(title, content):
    return f"""<!doctype html>
<html lang="ja">
<head><meta charset="utf-8"><title>{title} | こもれび書店</title><link rel="stylesheet" href="/css/shop.css"></head>
<body>
<header><b>こもれび書店</b><a href="/new/">新刊</a><a href="/best/">ランキング</a><a href="/shop/">店舗案内</a></header>
<main>
<h1>{title}</h1>
{content}
</main>
</body>
</html>"""


def _row(number, title, publisher, price, released, _):
    return f"""  <li class="book">
    <img src="/covers/{number}.svg" alt="">
    <h2 class="title"><a href="/books/{number}.html">{title}</a></h2>
    <span class="publisher">{publisher}</span>
    <span class="price">{price}円</span> <span class="released">{released}</span>
  </li>
"""


def stock(site):
    """Puts the shop on the site, and returns the URL of its first list."""
    site["/css/shop.css"], site["/css/colours.css"] = STYLE, ":root { --brand: #27463c }"
    rows = [_row(number, *book) for number, book in enumerate(BOOKS, 1)]
    pagers = ['<b>1</b> <a href="2.html">2</a> <a class="next" href="2.html">次へ</a>', '<a href="./">1</a> <b>2</b>']
    for path, listed, pager in zip(("/new/", "/new/2.html"), (rows[:PER_PAGE], rows[PER_PAGE:]), pagers, strict=True):
        site[path] = _page("今月の新刊", f'<ul class="books">\n{"".join(listed)}</ul>\n<p class="pager">{pager}</p>')
    for number, (title, publisher, _, _, colour) in enumerate(BOOKS, 1):
        site[f"/covers/{number}.svg"] = COVER.format(colour)
        facts = f"<tr><th>出版社<td>{publisher}<tr><th>ページ数<td>{180 + 16 * number}"
        site[f"/books/{number}.html"] = _page(title, f'<img src="/covers/{number}.svg" alt=""><table>{facts}</table>')
    return site.url("/new/")
