"""Form fields that take numbers, lists and files as people give them."""

import re
from collections.abc import Iterable
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.forms.utils import flatatt
from django.utils.html import format_html
from django.utils.safestring import SafeString

from filedrawer import limits
from filedrawer.measures import short
from filedrawer.names import fold, listed, tidy
from filedrawer.numbers import read_number, read_percent
from filedrawer_web.forms import Form


class _PlainInput(forms.TextInput):
    """Rendered without a template, which on a grid of 36 boxes took most of the page's time."""

    def render(self, name: str, value: Any, attrs: dict[str, Any] | None = None, renderer: Any = None) -> SafeString:
        own = {"type": "text", "name": name, "value": self.format_value(value)}
        return format_html("<input{}>", flatatt(own | self.build_attrs(self.attrs, attrs)))


class NumberField(forms.CharField):
    """A text box, because type="number" loses what it cannot read and changes on a scroll."""

    def __init__(
        self, *, least: float | None = None, most: float | None = None, people: bool = False, **options: Any
    ) -> None:
        self.least = least
        self.most = most
        self.people = people
        # A phone's decimal keypad has no minus sign.
        keypad = {} if least is None or least < 0 else {"inputmode": "decimal"}
        options.setdefault("error_messages", {"required": "Enter a number."})
        super().__init__(widget=_PlainInput({"class": "number", "autocomplete": "off", **keypad}), **options)

    def read(self, text: str) -> float:
        return read_number(text, people=self.people)

    def prepare_value(self, value: Any) -> Any:
        return short(value, 10) if isinstance(value, int | float) else value

    def clean(self, value: Any) -> float | None:
        text = super().clean(value)
        if not text:
            return None
        try:
            number = self.read(text)
        except ValueError as error:
            raise ValidationError(f"'{text[:40]}' {error}.") from error
        if self.least is not None and number < self.least:
            raise ValidationError(f"Enter {short(self.least)} or more.")
        if self.most is not None and number > self.most:
            raise ValidationError(f"Enter {self.most:,g} or less.")
        return number


class PercentField(NumberField):
    """Gives a number from 0 to 100."""

    unit = "%"

    def __init__(self, **options: Any) -> None:
        super().__init__(least=0, most=100, **options)

    def read(self, text: str) -> float:
        return read_percent(text)

    def prepare_value(self, value: Any) -> Any:
        """Below 1 it needs its sign, or it could be a fraction."""
        if isinstance(value, int | float) and 0 < value < 1:
            return f"{super().prepare_value(value)}%"
        return super().prepare_value(value)


class NameField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=limits.NAME_LENGTH, **options)

    def to_python(self, value: Any) -> str:
        return tidy(super().to_python(value) or "")


class TextField(forms.CharField):
    def __init__(self, rows: int = 5, **options: Any) -> None:
        options.setdefault("max_length", limits.TEXT_LENGTH)
        super().__init__(widget=forms.Textarea({"rows": rows}), **options)


class LinesField(TextField):
    """Gives a list of different names, one a line."""

    def __init__(self, most: int, rows: int = 5, longest: int = limits.NAME_LENGTH, **options: Any) -> None:
        self.most = most
        self.longest = longest
        super().__init__(rows, max_length=most * (longest + 2), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        lines = list(filter(None, map(tidy, super().clean(self.prepare_value(value)).splitlines())))
        keys = list(map(fold, lines))
        if len(lines) > self.most or any(len(line) > self.longest for line in lines):
            raise ValidationError(f"Give at most {self.most} lines, of up to {self.longest} characters each.")
        if repeated := [line for i, line in enumerate(lines) if keys[i] in keys[:i]]:
            raise ValidationError(f"{listed(repeated)} is listed twice.")
        return lines


class NumbersField(forms.CharField):
    """Gives a list of two or more different numbers."""

    def __init__(self, *, people: bool = False, **options: Any) -> None:
        self.people = people
        super().__init__(max_length=500, **options)

    def prepare_value(self, value: Any) -> Any:
        return "; ".join(short(number, 10) for number in value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[float]:
        numbers = []
        for text in filter(None, re.split(r"[;,]?\s+|;", super().clean(self.prepare_value(value)))):
            try:
                numbers.append(read_number(text, people=self.people))
            except ValueError as error:
                raise ValidationError(f"'{text[:40]}' {error}. Put a semicolon or a space between numbers.") from error
        if not 2 <= len(set(numbers)) == len(numbers) <= limits.GRID_SIDE:
            raise ValidationError(f"Give from 2 to {limits.GRID_SIDE} different numbers.")
        return numbers


class UploadField(forms.FileField):
    def __init__(self, limit: int = limits.FILE_BYTES, **options: Any) -> None:
        self.limit = limit
        super().__init__(error_messages={"required": "Choose a file."}, **options)

    def validate(self, value: Any) -> None:
        super().validate(value)
        if value and value.size > self.limit:
            raise ValidationError(f"The file is larger than the limit, {self.limit // 10**6} MB.")


class SheetForm(Form):
    """A spreadsheet, as a file or as pasted cells. `cleaned_data["data"]` holds its bytes."""

    file = UploadField(label="File", help_text="CSV, TSV or XLSX.", required=False)
    pasted = TextField(
        label="Or paste the cells",
        help_text="Include the column names.",
        required=False,
        strip=False,
        max_length=limits.FILE_BYTES,
    )

    def clean(self) -> dict[str, Any]:
        file = self.cleaned_data.get("file")
        pasted = self.cleaned_data.get("pasted", "")
        if not self.errors and bool(file) == bool(pasted.strip()):
            self.add_error("file", "Choose a file or paste cells, but not both.")
        return self.cleaned_data | {"data": file.read() if file else pasted.encode()}


def names_or(blank: str, names: Iterable[str]) -> list[tuple[str, str]]:
    """Choices that are their own labels, after one that is empty."""
    return [("", blank), *((name, name) for name in names)]
