from datetime import date

from tests.extraction.automatic.article_pages import BODY, PARAGRAPHS, news
from tests.support.samples import png


def test_a_crawl_writes_paragraphs_and_says_why_a_cell_is_empty(project, site):
    site["/a.html"] = news(f"<h1>Night trams return</h1><p>By Ann Lee | 2 days ago</p>{BODY}")
    site["/b.html"] = "<title>App</title><div id=root></div>"
    project.write("urls.txt", f"{site.url('/a.html')}\n{site.url('/b.html')}\n")
    project.crawl("article", seeds="urls.txt")
    first, second = project.rows("articles")
    assert (first["author"], first["text"].splitlines(), second["text"]) == ("Ann Lee", PARAGRAPHS, "")
    assert 1 <= (date.today() - date.fromisoformat(first["date"])).days <= 3
    assert [(row["url"], row["reason"].partition(":")[0]) for row in project.rows("errors")] == [
        (site.url("/b.html"), 'field "text" is empty')
    ]


def test_an_image_has_the_size_of_its_file_or_else_that_which_the_page_declares(project, site):
    site["/"] = '<figure><img src="a.png" width=9 height=9><figcaption>A</figure><img src="lost.png" width="640px">'
    site["/a.png"] = png(width=30, height=20)
    project.crawl(seeds=site.url("/"))
    assert [tuple(row.values())[-3:] for row in project.rows("images")] == [
        ("figcaption", "30", "20"),
        ("nearby", "640", ""),
    ]
