"""Lists of people, as mail programs and spreadsheets give them."""

import re
from collections.abc import Iterator
from email.utils import parseaddr
from itertools import pairwise

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.names import tidy

_RECIPIENTS = re.compile(r"(?i)\s*(to|cc|bcc)\s*:")
_OTHER_HEADER = re.compile(r"(?i)\s*(from|sent|date|subject|reply-to)\s*:")
_PIECE = re.compile(r"""(?:"[^"]*"|<[^<>]*>|\([^()]*\)|[^,;])+""")
_ADDRESS = re.compile(r"""[^\s<>()\[\],;:"]*@[^\s<>()\[\],;:"]*""")
_UP_TO_AN_ADDRESS = re.compile(rf"[^@]*?{_ADDRESS.pattern}>?(?:\s*\([^()@]*\))?(?:[^@]*$)?")
_DISPLAYED_ADDRESS = re.compile(r"""(?:"[^"]*@[^"]*"|'[^'\s]*@[^'\s]*'|\([^()]*@[^()]*\))\s*(?=<)""")
_NOISE = re.compile(r"(?i)mailto:|[\u200b-\u200f\u202a-\u202e\ufeff]")


def read_people(text: str) -> dict[str, str]:
    """Names by address. Raises InputError with each line that holds no address, or a bad one."""
    people: dict[str, str] = {}
    problems = []
    for place, (number, line) in enumerate(_unfolded(_NOISE.sub("", text))):
        if "@" not in line:
            if place or not re.search(r"(?i)e-?mail|address|contact", line):  # The first may be headings.
                problems.append(f"Line {number}: '{line.strip()[:60]}' is not an email address.")
            continue
        for name, email in _people(line):
            try:
                validate_email(email if len(email) <= 254 else "")
            except ValidationError:
                problems.append(f"Line {number}: '{(email or name)[:60]}' is not an email address.")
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
        elif "\t" in line.strip():
            in_block = False
            lines.append((number, [line]))
        elif in_block or (lines and line.lstrip().startswith("<") and "@" not in lines[-1][1][-1]):
            lines[-1][1].append(line)
        else:
            lines.append((number, [line]))
    return [(number, " ".join(parts)) for number, parts in lines if "".join(parts).strip()]


def _people(line: str) -> Iterator[tuple[str, str]]:
    """Names and addresses. In a mail program's list, a name with no address has an empty one."""
    pieces = [piece for cell in line.split("\t") for piece in (_PIECE.findall(cell) if "@" in cell else [cell])]
    pieces = [piece for piece in pieces if piece.strip()]
    if "<" not in line and "@" in pieces[0] and "@" not in pieces[-1]:
        pieces = _names_first(pieces)
    words: list[str] = []
    for piece in pieces:
        if "@" not in piece:
            words.append(piece)
            continue
        for name, email in _in_piece(piece):
            if name and words and "\t" not in line and (len(words) > 1 or f"{words[0]},{piece}" not in line):
                yield _clean(words[0]), ""
            surname_first = ", " if name and "\t" not in line else " "  # As in "Berg, Ida <…>".
            yield surname_first.join(filter(None, [*map(_clean, words), name])), email
            words = []
    if words and "<" in line and "\t" not in line:
        yield _clean(words[0]), ""


def _names_first(pieces: list[str]) -> list[str]:
    """From a row that gives each address and then its name."""
    starts = [i for i, piece in enumerate(pieces) if "@" in piece]
    return [own for start, end in pairwise([*starts, None]) for own in (*pieces[start:end][1:], pieces[start:end][0])]


def _in_piece(piece: str) -> Iterator[tuple[str, str]]:
    """Text between separators is usually one address with its name. People also put only spaces between several."""
    for part in _UP_TO_AN_ADDRESS.findall(_DISPLAYED_ADDRESS.sub("", piece)):
        written = _ADDRESS.findall(part)[0]
        name, email = parseaddr(part)
        if email != written or not name:  # It is not as the mail standard has it.
            name = re.sub(r"[<>]|\[\s*\]", "", part.replace(written, ""))
        yield _clean(name), written.strip("'")


def _clean(name: str) -> str:
    return tidy(name.replace('"', "").replace("\\", "").replace("()", "")).strip("' ")
