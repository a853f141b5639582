"""Reports and forms as a person meets them."""

import html
import re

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
