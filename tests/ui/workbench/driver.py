"""Two ways to use a workbench: through its calls, and through a browser window."""

import http.client
import json

from playwright.sync_api import expect

expect.set_options(timeout=20_000)

BOX_OF_WORDS = """(body, words) => {
  const texts = body.ownerDocument.createTreeWalker(body, NodeFilter.SHOW_TEXT);
  const range = body.ownerDocument.createRange();
  while (texts.nextNode()) {
    const text = texts.currentNode, start = text.data.indexOf(words);
    if (start < 0 || !text.parentElement.checkVisibility()) continue;
    text.parentElement.scrollIntoView({ block: "center" });
    range.setStart(text, start);
    range.setEnd(text, start + words.length);
    return range.getClientRects()[0].toJSON();
  }
}"""


class RefusalError(Exception):
    pass


class Client:
    """Keeps what the browser keeps between calls: the name, the text and the open page."""

    def __init__(self, access):
        self.access = access
        self.url = access.url
        self.subject = {}
        self.page = None

    def request(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.access.port)
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def call(self, action, **order):
        body = json.dumps({**self.subject, **order})
        response = self.request(f"/api/{action}", body, Authorization=f"Bearer {self.access.token}")
        if response.status == 422:
            raise RefusalError(response.body.decode())
        assert response.status == 200, response.body
        return json.loads(response.body)

    def open(self, address, text=None, **order):
        self.subject["text"] = text or self.subject.get("text") or self.call("start")["disk"]["text"]
        answer = self.call("open", address=str(address), **order)
        self.page = answer["page"]
        self.subject |= {"key": self.page["key"], "page_rule": answer["page_rule"]}
        self.subject["text"] = answer["text"] or self.text
        return answer

    @property
    def text(self):
        return self.subject["text"]

    def element(self, word):
        """The number of the innermost element around the word's first occurrence in the body."""
        source = self.page["source"]
        at = source.index(word, max(source.find("<body"), 0))
        return max(number for number, span in enumerate(self.page["spans"]) if span and span[0] <= at < span[1])

    def edit(self, edit, word=None, other=None, **order):
        places = [{"key": self.page["key"], "element": self.element(each)} for each in (other, word) if each]
        answer = self.call("edit", edit=edit, places=places, **order)
        self.subject["text"] = answer["text"]
        return answer

    def table(self, index=0):
        table = self.call("preview")["tables"][index]
        return [dict(zip((column["name"] for column in table["columns"]), row, strict=True)) for row in table["rows"]]


class Window:
    def __init__(self, page):
        self.page = page
        self.frame = page.frame_locator("#stage iframe")
        self.xml = page.locator("#xml")

    def ready(self):
        self.page.wait_for_selector("#stage[data-ready]")
        expect(self.page.locator("#proposal")).not_to_have_attribute("aria-busy", "true")
        return self.settled()

    def settled(self):
        expect(self.page.locator("body")).not_to_have_attribute("aria-busy", "true")
        return self

    def emptied(self):
        """Declines the template that was proposed, if one was."""
        if self.ready().page.locator("#empty").is_visible():
            self.page.click("#empty")
        expect(self.page.locator("#table th[data-rule]")).to_have_count(0)
        return self

    def open(self, address):
        self.page.fill("#address", address)
        self.page.press("#address", "Enter")
        expect(self.page.locator("#open")).to_have_attribute("aria-busy", "false")

    def tool(self, name):
        self.page.click(f"#tools [value={name}]")

    def click(self, text):
        self.frame.get_by_text(text, exact=True).first.click()
        self.settled()

    def point(self, words, *, select=False):
        """Clicks on words that have no element of their own, or drags the mouse over them."""
        box, stage = (
            self.frame.locator("body").evaluate(BOX_OF_WORDS, words),
            self.page.locator("#stage").bounding_box(),
        )
        zoom = float(self.page.locator("#stage").evaluate("stage => stage.style.getPropertyValue('--zoom')"))
        left, right = (stage["x"] + zoom * box[side] for side in ("left", "right"))
        y = stage["y"] + zoom * (box["top"] + box["bottom"]) / 2
        start, end = (left + 1, right - 1) if select else ((left + right) / 2,) * 2
        # Playwright's own drag waits for a timer in each frame, and the page's sandbox runs none.
        session = self.page.context.new_cdp_session(self.page)
        for kind, x in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            buttons = {"button": "left", "buttons": int(kind != "mouseReleased"), "clickCount": 1}
            session.send("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, **buttons})
        self.settled()

    def use(self, control):
        self.page.click(control)
        self.settled()

    def open_row(self, index):
        """Opens the page of a row of the table that is shown."""
        before = self.page.input_value("#address")
        self.page.locator("#table").get_by_role("button", name="Open").nth(index).click()
        expect(self.page.locator("#address")).not_to_have_value(before)
        return self.ready()

    def column(self, name):
        return [row[name] for row in self.rows()]

    def add_field(self, text, name=None):
        """Clicks a value, and types over the name that is proposed for it."""
        self.click(text)
        expect(self.page.locator("#chosen-name")).to_be_focused()
        if name:
            self.page.keyboard.insert_text(name)
            self.page.keyboard.press("Enter")
            expect(self.page.locator("#table th", has_text=name)).to_be_visible()
            self.settled()

    def make_rows(self, first, second):
        self.tool("rows")
        self.click(first)
        self.click(second)
        expect(self.page.locator("#chosen-value")).to_contain_text("rows")

    def save(self):
        self.page.keyboard.press("Control+s")
        expect(self.page.locator("#saved")).to_have_text("Saved")

    def rows(self):
        names = self.page.eval_on_selector_all(
            "#table th[data-rule] button", "all => all.map(b => b.childNodes[1].data)"
        )
        lines = self.page.locator("#table tbody tr").all()
        return [dict(zip(names, line.locator("td[data-rule]").all_text_contents(), strict=True)) for line in lines]
