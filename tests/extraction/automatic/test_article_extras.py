"""What a site puts in and around the body of an article is not part of its text."""

import pytest

from tests.extraction.automatic.article_pages import CHINESE, PARAGRAPHS, news, paragraphs, read
from tests.support.applying import field

HEADLINE = "<h1>Night trams return</h1>"
IMAGE = '<img src="tram.jpg">'
CAPTION = "A night tram waits at the harbour stop in 1998, two years before the line was closed."
BIO = "Ann Lee has written about transport for ten years. She lives near the harbour with her family and two cats."
OFFER = "Subscribe now to continue reading this article, and get all our reporting for one euro a week."


def text(extra, place, lines=PARAGRAPHS, wrapper='class="article-body"'):
    body = paragraphs(lines[:place]) + extra + paragraphs(lines[place:])
    return read(news(f"<article>{HEADLINE}<div {wrapper}>{body}</div></article>"))["text"].splitlines()


@pytest.mark.parametrize(
    "extra",
    [
        f"<figure>{IMAGE}<figcaption>{CAPTION}</figcaption></figure>",
        f'<figure><div style="background:url(tram.jpg)"></div><figcaption><p>{CAPTION}</p></figcaption></figure>',
        f"<figure>{IMAGE}<p>{CAPTION}</p></figure>",
        f'<p>{IMAGE}</p><p class="caption">{CAPTION}</p>',
        f'<p>{IMAGE}<span class="caption">{CAPTION}</span></p>',
        f"<p>{IMAGE}</p><p><em>{CAPTION}</em></p>",
        f'<p>{IMAGE}</p><p style="text-align: center">{CAPTION}</p>',
        f"{IMAGE}<p>{CAPTION} (Photo: Bo Chen)</p>",
        f'<div class="image">{IMAGE}<p>{CAPTION}</p></div>',
        '<p><strong>READ MORE:</strong> <a href="/2">The zoo opens late on Fridays this summer</a></p>',
        '<p><b>Related: <a href="/2">The zoo opens late</a></b></p>',
        '<p>Lesen Sie auch: <a href="/2">Der Zoo öffnet im Sommer länger</a></p>',
        '<h3>Related stories</h3><ul><li><a href="/2">The zoo opens late</a><li><a href="/3">A new bridge</a></ul>',
    ],
)
@pytest.mark.parametrize("place", [2, 4])
def test_captions_and_links_to_other_articles_are_left_out(extra, place):
    assert text(extra, place) == PARAGRAPHS


@pytest.mark.parametrize(
    "extra",
    [
        f'<div class="author-bio">{IMAGE}<p>{BIO}</p></div>',
        f'<div class="about-author"><h4>Ann Lee</h4><p>{BIO}</p></div>',
        f"<h3>About the author</h3><p>{BIO}</p>",
        '<div class="feedback"><p>Tell us what you think of this page, so that we can make it better.</p></div>',
        "<div><p>Was this page helpful?</p><button>Yes</button><button>No</button><p>Thank you very much.</p></div>",
        "<p>Was this helpful?</p>",
        f'<div class="paywall"><h3>There is more to this story</h3><p>{OFFER}</p><a href="/s">Subscribe</a></div>',
        f'<p>{OFFER}</p><p>Already a subscriber? <a href="/l">Log in</a></p>',
        "<p>This article is for subscribers only.</p>",
        f"<h3>2 Comments</h3><p>{BIO}</p><p>{CAPTION}</p>",
    ],
)
def test_a_box_at_the_end_of_the_body_is_left_out(extra):
    assert text(extra, 4) == PARAGRAPHS


@pytest.mark.parametrize(
    "extra",
    [
        f'<p>{IMAGE}</p><p style="text-align:center">市民在港口站等候夜间电车。</p>',
        f"<p>{IMAGE}</p><p>图为市民在港口站等候夜间电车。</p>",
        f"<p>{IMAGE}</p><p>3月5日，市民在港口站等候夜间电车。新华社记者 吴军 摄</p>",
        f"<figure>{IMAGE}<figcaption>市民在港口站等候夜间电车。</figcaption></figure>",
        "<div><h3>网友评论</h3><div><p>小王：终于等到了，下夜班以后再也不用花钱打车回家了，希望班次能再多一些。</p></div></div>",
        "<h3>网友评论（2）</h3><p>小王：终于等到了，下夜班以后再也不用花钱打车回家了。</p><p>老李：支持。</p>",
    ],
)
@pytest.mark.parametrize("wrapper", ['class="content"', 'class="TRS_Editor"'])
def test_a_chinese_article_has_no_captions_or_comments(wrapper, extra):
    assert text(extra, len(CHINESE), CHINESE, wrapper) == CHINESE


@pytest.mark.parametrize(
    ("extra", "lines"),
    [
        (f"<p>{IMAGE}</p><p>{CAPTION}</p>", [CAPTION]),
        (f'<p>{IMAGE}</p><h2 style="text-align:center">The lines</h2>', ["The lines"]),
        (f"<figure><blockquote>{CAPTION}</blockquote></figure>", [CAPTION]),
        (f"<h2>Comments</h2><p>{CAPTION}</p>", ["Comments", CAPTION]),
        (f'<section id="feedback"><h2>Feedback</h2><p>{CAPTION}</p></section>', ["Feedback", CAPTION]),
        (f'<p class="paywall">{CAPTION}</p>', [CAPTION]),
        (
            '<p>Related work on <a href="/2">night buses</a> began in May.</p>',
            ["Related work on night buses began in May."],
        ),
    ],
)
def test_text_that_only_looks_like_an_extra_is_kept(extra, lines):
    assert text(extra, 2) == [*PARAGRAPHS[:2], *lines, *PARAGRAPHS[2:]]


def test_a_body_behind_a_paywall_is_kept():
    assert text(f'<div class="paywall">{paragraphs(PARAGRAPHS[2:])}</div>', 2, PARAGRAPHS[:2]) == PARAGRAPHS


def test_the_image_stays_when_its_caption_goes():
    body = f"{paragraphs(PARAGRAPHS[:2])}<p>{IMAGE}<br><em>{CAPTION}</em></p>{paragraphs(PARAGRAPHS[2:])}"
    markdown = field('from="main" type="markdown"', news(HEADLINE + body))
    assert "tram.jpg" in markdown
    assert CAPTION not in markdown


@pytest.mark.parametrize("sign", ["¶", "#", "§", "\uf0c1", "<span>🔗</span>"])
def test_a_heading_loses_the_sign_that_links_to_it(sign):
    link = f'<a class="headerlink" href="#here">{sign}</a>'
    body = f"{paragraphs(PARAGRAPHS[:2])}<h2>Trams in C#{link}</h2>{paragraphs(PARAGRAPHS[2:])}"
    record = read(news(f"<h1>Night trams return{link}</h1>{body}"))
    assert record["title"] == "Night trams return"
    assert record["text"].splitlines() == [*PARAGRAPHS[:2], "Trams in C#", *PARAGRAPHS[2:]]


def test_the_teasers_below_a_video_are_left_out():
    teasers = "".join(
        f'<li><a href="/{n}">{IMAGE}</a><p>第{n}期：动物园今年夏天每周五延长开放，游客可以看到夜间活动的动物！</p>'
        for n in range(6)
    )
    page = news(f"{HEADLINE}<video></video><p>{CHINESE[0]}</p><div><h2>热门视频</h2><ul>{teasers}</ul></div>")
    assert read(page)["text"] == CHINESE[0]


@pytest.mark.parametrize("line", ["<h3>Related stories</h3>", "<h3>Was this helpful?</h3>", "<h3>12 Comments</h3>"])
def test_a_line_that_often_ends_an_article_does_not_end_it_after_the_summary(line):
    page = news(f'{HEADLINE}<p class="lead">{CAPTION}</p>{line}<div class="body">{paragraphs(PARAGRAPHS)}</div>')
    assert read(page)["text"].splitlines()[-4:] == PARAGRAPHS
