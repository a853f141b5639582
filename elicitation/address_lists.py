"""Lists of people, as mail programs and spreadsheets give them."""

import re
from collections.abc import Iterator
from email.utils import parseaddr

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.names import tidy

_RECIPIENTS = re.compile(r"(?i)\s*(to|cc|bcc)\s*:")
_OTHER_HEADER = re.compile(r"(?i)\s*(from|sent|date|subject|reply-to)\s*:")
_PIECE = re.compile(r"""(?:"[^"]*"|<[^<>]*>|\([^()]*\)|[^,;])+""")
_ADDRESS = re.compile(r"[^\s<>()\[\],;:\"]+@[^\s<>()\[\],;:\"]+")


def read_people(text: str) -> dict[str, str]:
    """Names by address. Raises InputError with each line that holds no address, or a bad one."""
    people: dict[str, str] = {}
    problems = []
    for place, (number, line) in enumerate(_unfolded(text)):
        if "@" not in line:
            if place or not re.search(r"(?i)e-?mail|address", line):  # The first may be a spreadsheet's headings.
                problems.append(f"Line {number}: '{line.strip()[:60]}' is not an email address.")
            continue
        for name, email in _people(line):
            try:
                validate_email(email if len(email) <= 254 else "")
            except ValidationError:
                problems.append(f"Line {number}: '{email[:60]}' is not an email address.")
            people[email.lower()] = people.get(email.lower()) or name[: limits.NAME_LENGTH]
    if problems or not people:
        raise InputError(*problems[:50] or ["There is no email address here."])
    return people


def as_lines(people: dict[str, str]) -> str:
    """One person a line, in a form that `read_people` reads back unchanged."""
    return "\n".join(f'"{name}" <{email}>' if name else email for email, name in people.items())


def _unfolded(text: str) -> list[tuple[int, str]]:
    """With their numbers. The lines of a To: or Cc: block are one, since a mail program wraps it anywhere."""
    lines: list[tuple[int, list[str]]] = []
    in_block = False
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or _OTHER_HEADER.match(line):
            in_block = False
        elif header := _RECIPIENTS.match(line):
            in_block = True
            lines.append((number, [line[header.end() :]]))
        elif in_block or (lines and line.lstrip().startswith("<") and "@" not in lines[-1][1][-1]):
            lines[-1][1].append(line)
        else:
            lines.append((number, [line]))
    return [(number, " ".join(parts)) for number, parts in lines if "".join(parts).strip()]


def _people(line: str) -> list[tuple[str, str]]:
    """Words with no address belong to the next one, as in "Berg, Ida <…>", or else to the last, as in two cells."""
    people: list[tuple[str, str]] = []
    words: list[str] = []
    pieces = [piece for cell in line.split("\t") for piece in (_PIECE.findall(cell) if "@" in cell else [cell])]
    for piece in filter(str.strip, pieces):
        if "@" not in piece:
            words.append(_clean(piece))
            continue
        for name, email in _in_piece(piece):
            people.append(((" " if "\t" in line else ", ").join(filter(None, [*words, name])), email))
            words = []
    if words and not people[-1][0]:
        people[-1] = " ".join(words), people[-1][1]
    return people


def _in_piece(piece: str) -> Iterator[tuple[str, str]]:
    """Text between separators is usually one address with its name. People also put only spaces between several."""
    parts = re.findall(r"[^<>]*<[^<>]*>", piece) if piece.count("<") > 1 else [piece]
    for part in parts:
        name, email = parseaddr(re.sub(r"\([^()]*@[^()]*\)(?=.*<)|\S*@\S*(?=.*<)", "", part).replace("mailto:", ""))
        if "<" in part or ("(" in part and _ADDRESS.fullmatch(email)):
            yield _clean(name), email or part.strip()
            continue
        addresses = _ADDRESS.findall(part) or [part.strip()]
        name = _clean(_ADDRESS.sub("", part)) if len(addresses) == 1 else ""
        yield from ((name, address.strip("'")) for address in addresses)


def _clean(name: str) -> str:
    return tidy(name.replace('"', "").replace("\\", "").replace("()", "")).strip("' ")
