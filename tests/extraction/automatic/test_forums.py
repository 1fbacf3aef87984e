"""The text of a forum thread is what its members wrote, and its date is that of the first post."""

import pytest

from tests.extraction.automatic.article_pages import PARAGRAPHS, news, paragraphs, read

POSTS = [" ".join(PARAGRAPHS[:2]), "Thanks!", PARAGRAPHS[2], "+1", "Same here.", PARAGRAPHS[3], "Thanks!"]
BUTTONS = '<a href="/r">Reply</a> <a href="/q">Quote</a>'
LAYOUTS = {
    "boxes": """<div class="post bg{odd}"><dl class="postprofile"><dt><a href="/u">{name}</a><dd>Posts: 1{day}
        <dd>Joined: Jan 2, 2019</dl><div class="postbody"><p class="author">by <a href="/u">{name}</a> » Mar {day}, 2026
        9:00 am</p><div class="content">{text}</div><div class="signature">I have taken the tram every day since I was
        a child, and I still like it.</div><div>{buttons}</div></div></div>""",
    "articles": """<article class="message"><div class="message-user"><h4><a class="username" href="/u">{name}</a></h4>
        <h5>Well-known member</h5><dl>
        <dt title="Joined"><dd>Jan 2, 2019</dl><dl><dt>Messages<dd>1{day}</dl></div><div class="message-main">
        <header><time
        datetime="2026-03-{day:02}T09:00">Mar {day}, 2026</time></header>
        <div class="message-body"><div>{text}</div></div>
        <footer><span>Reply</span> <span>Quote</span></footer></div></article>""",
    "tables": """<table class="plhin"><tr><td class="pls"><div>{name}</div><p>帖子 1{day}</p><p>注册时间 2019-1-2</p>
        <td class="plc"><div class="authi">发表于 2026-3-{day} 09:00</div><table><tr><td class="t_f"
        id="postmessage_{day}">{text}</table><div>回复 引用</div></table>""",
    "date last": """<div class="reply"><div class="who">{name}<br>1{day} posts</div>
        <div class="text"><p>{text}</p></div>
        <div class="when">{day} March 2026</div><div class="do">Reply Quote</div></div>""",
    "no classes": """<div><div><b>{name}</b><br>Posts: 1{day}</div><div>{day} March 2026</div><p>{text}</p>
        <div>Reply Quote</div></div>""",
}


def thread(layout, posts=POSTS, url="http://site.test/forum/thread/1"):
    html = "".join(
        LAYOUTS[layout].format(name=f"rider{day}", day=day, odd=day % 2, text=text, buttons=BUTTONS)
        for day, text in enumerate(posts, 5)
    )
    return read(news(f"<h1>Night trams return</h1><div>Last reply: March 11, 2026</div><div>{html}</div>"), url=url)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_post_is_kept_without_what_surrounds_it(layout):
    assert thread(layout)["text"].splitlines() == POSTS


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("posts", [POSTS, ["Any news?", *POSTS]], ids=["long first post", "short first post"])
def test_the_date_is_that_of_the_first_post(layout, posts):
    assert thread(layout, posts)["date"] == "2026-03-05"


@pytest.mark.parametrize("layout", ["boxes", "articles", "tables"])
def test_a_thread_is_known_by_its_posts_when_the_address_does_not_tell(layout):
    record = thread(layout, url="http://site.test/1")
    assert (record["text"].splitlines(), record["date"]) == (POSTS, "2026-03-05")


def test_the_author_is_the_member_who_began_the_thread():
    assert thread("articles", ["Any news?", *POSTS])["author"] == "rider5"


def test_a_quotation_is_kept_unless_it_repeats_an_earlier_post():
    replies = [
        f"<blockquote><cite>rider7 wrote:</cite><p>{POSTS[2]}</p></blockquote>True.",
        "<blockquote>Mind the gap.</blockquote>",
    ]
    assert thread("boxes", POSTS + replies)["text"].splitlines() == [*POSTS, "True.", "Mind the gap."]


def test_a_question_with_its_own_markup_stays_before_its_answers():
    answers = "".join(LAYOUTS["date last"].format(name="bo", day=day, text=text) for day, text in enumerate(POSTS, 6))
    question = "Does anybody know when the night trams will run again, and on which lines they will go?"
    page = news(f"<h1>Night trams return</h1><div>5 March 2026</div><p>{question}</p><div>{answers}</div>")
    record = read(page, url="http://site.test/forum/thread/1")
    assert (record["text"].splitlines(), record["date"]) == ([question, *POSTS], "2026-03-05")


def test_an_article_with_a_date_between_its_parts_is_no_thread():
    first, second = (f'<div class="part">{paragraphs(part)}</div>' for part in (PARAGRAPHS[:2], PARAGRAPHS[2:]))
    page = news(f"<h1>Night trams return</h1><div>5 March 2026</div>{first}<h2>From 1 April 2026</h2>{second}")
    assert read(page, url="http://site.test/community/trams")["date"] == "2026-03-05"
