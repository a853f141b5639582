"""Answers as a spreadsheet, a row each: the template, writing them out, and reading them in."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from itertools import product

from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.names import fold, listed
from filedrawer.numbers import Notation, is_blank, read_percent
from filedrawer.panel.pages import Answers, ComparisonPage
from filedrawer.panel.questionnaire import Questionnaire
from filedrawer.panel.terms import Question
from filedrawer.sheets import Sheet, read_sheet, write_csv

COLUMNS = {
    "expert": "Who answered (a code, not a name)",
    "comparison": "The treatment, or the comparison's number",
    "question": 'Which question: "chance", "total" or "count"',
    "size": "Study size, for a chance or a count",
    "effect": "Effect, for a count",
    "answer": "The answer",
}
_MOST_PROBLEMS = 100
_NONE = ("none", "nil", "zero")


def comparison_name(question: Question) -> str:
    return listed(question.treatments, "or") if question.treatments else "all others"


def _place(page: ComparisonPage, size: float | None, effect: float | None) -> list[object]:
    """The columns from "comparison" to "effect"."""
    return [comparison_name(page.question), page.word, "" if size is None else f"{size:.0f}", effect]


def template(questionnaire: Questionnaire) -> bytes:
    rows = []
    for page in questionnaire.comparison_pages:
        sizes = questionnaire.sizes if page.by_size else [None]
        effects = questionnaire.effects if page.by_effect else [None]
        rows += [["1", *_place(page, size, effect), ""] for size, effect in product(sizes, effects)]
    return write_csv([COLUMNS, *rows])


def rows_of(questionnaire: Questionnaire, answers: Answers) -> Iterator[list[object]]:
    """One expert's numbers, in the columns after "expert"."""
    for page in questionnaire.comparison_pages:
        if page.applies(answers) and page.key in answers:
            for size, effect, number in page.sheet_rows(answers[page.key]):
                yield [*_place(page, size, effect), _written(number, page)]


def _written(number: float | None, page: ComparisonPage) -> str:
    if number is None:
        return "don't know"
    if page.in_per_cent and 0 < number < 1:
        return f"{number:g}%"  # Without its sign it could be a fraction.
    return f"{number:.10g}"


def open_sheet(data: bytes, worksheet: str = "") -> Sheet:
    return read_sheet(data, known=lambda column: fold(column) in COLUMNS, worksheet=worksheet)


def guess_columns(sheet: Sheet) -> dict[str, int]:
    names = list(map(fold, sheet.header))
    return {role: names.index(role) for role in COLUMNS if names.count(role) == 1}


def read_answers(
    sheet: Sheet,
    columns: Mapping[str, int],
    questionnaire: Questionnaire,
    earlier: Callable[[str], Answers] = lambda label: {},
    *,
    rescale: bool = False,
) -> dict[str, Answers]:
    """Each expert's answers, by their label. Raises InputError with every problem.

    What `earlier` gives for a label stands unless the sheet changes it. `rescale` accepts counts that do not add up to
    their total, as an expert can on the page.
    """
    if absent := [role for role in COLUMNS if role not in columns and role not in ("size", "effect")]:
        raise InputError(f"Say which column holds the {listed(absent)}.")
    rows = [
        (number, {role: cells[columns[role]] if role in columns else "" for role in COLUMNS})
        for number, cells in sheet.rows
    ]
    typed = (row[role].removesuffix("%") for _, row in rows for role in ("effect", "answer"))
    reader = _RowReader(questionnaire, Notation.of(typed, sheet.usual_mark))
    found: dict[str, Answers] = {}
    labels: dict[str, str] = {}
    seen: dict[tuple[str, str, int, int], int] = {}
    problems = []
    for number, row in rows:
        if fold(row["answer"]) in _NONE:
            row["answer"] = "0"
        if is_blank(row["answer"]):
            continue
        try:
            page, size, effect, answer = reader.read(row)
            label = labels.setdefault(fold(row["expert"]), row["expert"])
            if (first := seen.setdefault((label, page.key, size, effect), number)) != number:
                raise InputError(f"answer: it repeats row {first}. Keep one, and import one round at a time")
        except InputError as error:
            role, _, text = str(error).partition(": ")
            problems.append(f"Row {number}, column {sheet.header[columns[role]] if role in columns else role}: {text}.")
            continue
        limits.refuse_over(len(labels), limits.EXPERTS, "experts")
        if label not in found:
            found[label] = deepcopy(earlier(label))
        page.read_row(found[label], size, effect, answer)
    problems = problems or list(_incomplete(found, questionnaire, earlier, rescale=rescale))
    if problems or not found:
        raise InputError(*problems[:_MOST_PROBLEMS] or ["The file has no answers."])
    return found


def _incomplete(
    found: dict[str, Answers], questionnaire: Questionnaire, earlier: Callable[[str], Answers], *, rescale: bool
) -> Iterator[str]:
    for (label, answers), page in product(found.items(), questionnaire.comparison_pages):
        try:
            page.after_reading(answers)
            if not rescale and page.summary(answers) != page.summary(earlier(label)):
                page.check_adds_up(answers)
        except InputError as error:
            yield f"Expert {label}, {page.title}: {error}."


class _RowReader:
    """Its errors start with the role of the column at fault."""

    def __init__(self, questionnaire: Questionnaire, notation: Notation) -> None:
        self.questionnaire = questionnaire
        self.notation = notation
        self.pages = {(page.question.number, page.word): page for page in questionnaire.comparison_pages}
        self.questions = {str(question.number): question for question in questionnaire.questions}
        for question in questionnaire.questions:
            self.questions |= {fold(name): question for name in (comparison_name(question), *question.covers)}

    def read(self, row: dict[str, str]) -> tuple[ComparisonPage, int, int, float | None]:
        if not row["expert"]:
            raise InputError("expert: say who answered, on every row")
        if (question := self.questions.get(fold(row["comparison"]))) is None:
            names = listed(map(comparison_name, self.questionnaire.questions), "or", most=10)
            raise InputError(f"comparison: '{row['comparison'][:40]}' is not in the survey. Use {names}")
        if (page := self.pages.get((question.number, fold(row["question"])))) is None:
            raise InputError(f"question: the survey does not ask '{row['question'][:40]}' here. See the template")
        size = self._position(row, "size", self.questionnaire.sizes) if page.by_size else 0
        effect = self._position(row, "effect", self.questionnaire.effects) if page.by_effect else 0
        if fold(row["answer"]).replace("’", "'").removeprefix("i") in ("don'tknow", "dontknow", "dk", "?"):
            return page, size, effect, None
        answer = self._number(row, "answer", percent=page.in_per_cent)
        if not 0 <= answer <= limits.MISSING_STUDIES:
            raise InputError(f"answer: {answer:g} is not from 0 to {limits.MISSING_STUDIES:,}")
        return page, size, effect, answer

    def _number(self, row: dict[str, str], role: str, *, percent: bool = False) -> float:
        try:
            return read_percent(row[role]) if percent else self.notation.read(row[role], people=role == "size")
        except ValueError as error:
            raise InputError(f"{role}: '{row[role][:40]}' {error}") from error

    def _position(self, row: dict[str, str], role: str, options: tuple[float, ...]) -> int:
        if (value := self._number(row, role)) not in options:
            raise InputError(f"{role}: the survey asks about {listed(f'{x:g}' for x in options)}, not {value:g}")
        return options.index(value)
