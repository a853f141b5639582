"""Names of treatments and studies, and lists of them in sentences."""

import re
import unicodedata
from collections.abc import Iterable

_INVISIBLE = re.compile(r"[\u200b\u2060\ufeff\ufffe\uffff\u00ad]")
_SPACE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def tidy(name: str) -> str:
    """The name as shown: on one line, with single spaces."""
    return _SPACE.sub(" ", _INVISIBLE.sub("", unicodedata.normalize("NFC", name))).strip()


def fold(name: str) -> str:
    """The name as compared, without case, width, spaces or a closing full stop. "<1 cm" and ">1 cm" stay apart."""
    return unicodedata.normalize("NFKC", tidy(name)).replace(" ", "").removesuffix(".").casefold()


def listed(items: Iterable[str], joiner: str = "and", most: int | None = None) -> str:
    """For example "A, B and C", or "A, B and 7 more"."""
    names = list(items)
    if most is not None and len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return f" {joiner} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: float, one: str, many: str = "") -> str:
    """For example "1 study" or "17.8 studies"."""
    number = f"{count:,.1f}".removesuffix(".0")
    return f"{number} {one if number == '1' else many or one + 's'}"
