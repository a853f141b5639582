"""Reports and forms as a person meets them."""

import html
import re
from html.parser import HTMLParser

from filedrawer.api import About
from filedrawer.report.blocks import Bullets, Section, Text, walk
from filedrawer.report.outline import outline
from filedrawer.report.record import Report
from filedrawer.tables import Table


def words(blocks):
    """Everything that a reader of these blocks sees."""
    found = []
    for block in walk(blocks):
        match block:
            case Text():
                found.append(block.text)
            case Bullets():
                found += block.items
            case Section():
                found.append(block.title)
            case Table():
                found += [block.caption, *block.header, *(cell for row in block.rows for cell in row), block.note]
            case _:
                found.append(block.caption)
    return "\n".join(found)


def opening(analysis, **about):
    return words(Report.of(analysis, About(**about)).record.answer)


def whole_report(analysis, **about):
    text = words(outline(Report.of(analysis, About(**about))))
    assert not re.search(r"\b(nan|inf|None)\b", text)
    return text


def page_text(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def submit(client, address, fields, **options):
    """Posts a form with the hidden fields that its page has."""
    hidden = re.findall(r'<input type="hidden" name="([^"]*)" value="([^"]*)"', client.get(address).text)
    return client.post(address, dict(hidden) | fields, **options)


class Controls(HTMLParser):
    """What a browser would send for a page's forms, left as they are, and what each button adds to that."""

    def __init__(self, page):
        super().__init__()
        self.values, self.buttons, self.open = {}, {}, None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        own = dict(attributes)
        if tag == "select":
            self.select = own["name"]
        elif tag == "option" and "selected" in own:
            self.values[self.select] = [own["value"]]
        elif tag == "input" and (own["type"] not in ("checkbox", "radio") or "checked" in own):
            self.values.setdefault(own["name"], []).append(own.get("value", "on" if "checked" in own else ""))
        self.open = (tag, own) if tag in ("button", "textarea") else None

    def handle_data(self, text):
        match self.open:
            case "textarea", own:
                self.values[own["name"]] = [text.removeprefix("\n")]
            case "button", own:
                self.buttons[text.strip()] = {own["name"]: own.get("value", "")} if "name" in own else {}

    def handle_endtag(self, tag):
        self.open = None


def press(page, button, **changes):
    """Sends the form of a page that has one, and gives the page that this leads to."""
    controls = Controls(page.text)
    sent = controls.values | controls.buttons[button] | changes
    return page.client.post(page.wsgi_request.get_full_path(), sent, follow=True)
