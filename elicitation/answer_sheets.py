"""Answers as a spreadsheet, a row each: the template, the import and the de-identified download."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

from django.db import transaction

from elicitation.answering import add_expert, lock
from elicitation.models import STANDING, Response, Survey, key_of
from filedrawer import limits
from filedrawer.errors import InputError
from filedrawer.names import fold, listed
from filedrawer.numbers import Notation, is_blank, read_percent
from filedrawer.panel.questionnaire import Answers, Page, Question, Questionnaire, total_for
from filedrawer.sheets import Sheet, read_sheet, write_csv
from reviews.models import new_token

COLUMNS = {
    "expert": "Who answered (a code, not a name)",
    "comparison": "The treatment, or the comparison's number",
    "question": 'Which question: "chance", "total" or "count"',
    "size": "Study size, for a chance or a count",
    "effect": "Effect, for a count",
    "answer": "The answer",
}
_KINDS = {"chance": "a", "total": "b", "count": "g"}
_UNKNOWN = "don't know"
_MOST_PROBLEMS = 100


def comparison_name(question: Question) -> str:
    return listed(question.treatments, "or") if question.treatments else "all others"


def _cells(questionnaire: Questionnaire, page: Page, value: dict[str, Any] | None) -> Iterator[list[Any]]:
    """Question, size, effect and answer. With no value, the answers are left empty."""

    def shown(answer: float | None, unit: str = "") -> Any:
        return _UNKNOWN if answer is None else f"{answer:g}{unit}" if unit and 0 < answer < 1 else f"{answer:.10g}"

    if page.kind == "b":
        yield ["total", "", "", shown(value["total"]) if value else ""]
    for i, size in enumerate(questionnaire.sizes):
        if page.kind == "a":
            yield ["chance", f"{size:.0f}", "", shown(value["chances"][i], "%") if value else ""]
        for j, effect in enumerate(questionnaire.effects if page.kind == "g" else ()):
            if not value or (value["counts"] and value["counts"][i][j]):
                yield ["count", f"{size:.0f}", effect, shown(value["counts"][i][j]) if value else ""]


def template(questionnaire: Questionnaire) -> bytes:
    rows = [
        ["1", comparison_name(page.question), *cells]
        for page in questionnaire.pages
        if page.question
        for cells in _cells(questionnaire, page, None)
    ]
    return write_csv([COLUMNS, *rows])


def deidentified(survey: Survey) -> bytes:
    """Numbers under pseudonyms. Free text is left out, because it can identify its writer."""
    questionnaire = survey.questionnaire
    responses = Response.objects.filter(expert__survey=survey).order_by("expert__code", "round")
    rows = [
        [code, comparison_name(page.question), *cells, round, "yes" if finished else "no"]
        for code, round, finished, answers in responses.values_list("expert__code", "round", "finished", STANDING)
        for page in questionnaire.route(answers)
        if page.question and page.key in answers
        for cells in _cells(questionnaire, page, answers[page.key])
    ]
    return write_csv([[*COLUMNS, "round", "finished"], *rows])


def open_sheet(data: bytes, worksheet: str = "") -> Sheet:
    return read_sheet(data, known=lambda column: fold(column) in COLUMNS, worksheet=worksheet)


def guess_columns(sheet: Sheet) -> dict[str, int]:
    names = list(map(fold, sheet.header))
    return {role: names.index(role) for role in COLUMNS if names.count(role) == 1}


def hashed(label: str) -> str:
    return key_of(fold(label))


def earlier_answers(survey: Survey) -> dict[str, Answers]:
    """The latest answers of each imported expert, by their hashed label."""
    responses = Response.objects.filter(expert__survey=survey.pk).exclude(expert__label="").order_by("round")
    return dict(responses.values_list("expert__label", "answers"))


def read_answers(
    sheet: Sheet, columns: Mapping[str, int], questionnaire: Questionnaire, earlier: Mapping[str, Answers] = {}
) -> dict[str, Answers]:
    """Each expert's answers, by their label. Raises InputError with every problem.

    An earlier chance or total stands unless the sheet changes it. A grid is replaced whole.
    """
    if absent := [role for role in COLUMNS if role not in columns and role not in ("size", "effect")]:
        raise InputError(f"Say which column holds the {listed(absent)}.")
    rows = [
        (number, {role: cells[columns[role]] if role in columns else "" for role in COLUMNS})
        for number, cells in sheet.rows
    ]
    notation = Notation.of(
        (row[role].removesuffix("%") for _, row in rows for role in ("effect", "answer")), sheet.usual_mark
    )
    questions = {str(question.number): question for question in questionnaire.questions}
    for question in questionnaire.questions:
        questions |= {fold(name): question for name in (comparison_name(question), *question.covers)}
    found: dict[str, Answers] = {}
    labels: dict[str, str] = {}
    seen: dict[tuple[str, str, int, int], int] = {}
    problems = []
    for number, row in rows:
        if is_blank(row["answer"]):
            continue
        try:
            page, i, j, answer = _read_row(row, questions, notation, questionnaire)
            label = labels.setdefault(fold(row["expert"]), row["expert"])
            if (first := seen.setdefault((label, page.key, i, j), number)) != number:
                raise InputError(f"answer: it repeats row {first}. Keep one, and import one round at a time")
        except InputError as error:
            role, _, text = str(error).partition(": ")
            problems.append(f"Row {number}, column {sheet.header[columns[role]] if role in columns else role}: {text}.")
            continue
        limits.refuse_over(len(labels), limits.EXPERTS, "experts")
        answers = found[label] = found.get(label) or deepcopy(earlier.get(hashed(label), {}))
        if page.kind == "a":
            answers.setdefault(page.key, {"chances": [None] * len(questionnaire.sizes)})["chances"][i] = answer
        elif page.kind == "b":
            answers[page.key] = {"total": answer}
        else:
            if "total" in answers.get(page.key, {"total": None}):  # Only a grid begun in this sheet lacks one.
                answers[page.key] = {"counts": [[0.0] * len(questionnaire.effects) for _ in questionnaire.sizes]}
            answers[page.key]["counts"][i][j] = answer or 0.0
    problems = problems or [
        problem for label, answers in found.items() for problem in _complete(label, answers, questionnaire)
    ]
    if problems or not found:
        raise InputError(*problems[:_MOST_PROBLEMS] or ["The file has no answers."])
    return found


def _read_row(
    row: dict[str, str], questions: dict[str, Question], notation: Notation, questionnaire: Questionnaire
) -> tuple[Page, int, int, float | None]:
    def number(role: str, *, percent: bool = False) -> float:
        try:
            return read_percent(row[role]) if percent else notation.read(row[role], people=role == "size")
        except ValueError as error:
            raise InputError(f"{role}: '{row[role][:40]}' {error}") from error

    def position(role: str, options: tuple[float, ...]) -> int:
        if (value := number(role)) not in options:
            raise InputError(f"{role}: the survey asks about {listed(f'{x:g}' for x in options)}, not {value:g}")
        return options.index(value)

    if not row["expert"]:
        raise InputError("expert: say who answered, on every row")
    if (question := questions.get(fold(row["comparison"]))) is None:
        names = listed(map(comparison_name, questionnaire.questions), "or", most=10)
        raise InputError(f"comparison: '{row['comparison'][:40]}' is not in the survey. Use {names}")
    page = Page(_KINDS.get(fold(row["question"]), ""), question)
    if page not in questionnaire.pages:
        raise InputError(f"question: the survey does not ask '{row['question'][:40]}' here. See the template")
    i = 0 if page.kind == "b" else position("size", questionnaire.sizes)
    j = position("effect", questionnaire.effects) if page.kind == "g" else 0
    if fold(row["answer"]).replace("’", "'").removeprefix("i") in ("don'tknow", "dontknow", "dk", "?"):
        return page, i, j, None
    answer = number("answer", percent=page.kind == "a")
    if not 0 <= answer <= limits.MISSING_STUDIES:
        raise InputError(f"answer: {answer:g} is not from 0 to {limits.MISSING_STUDIES:,}")
    return page, i, j, answer


def _complete(label: str, answers: Answers, questionnaire: Questionnaire) -> Iterator[str]:
    """Ties each grid to its total."""
    for page in questionnaire.pages:
        if page.kind == "g" and (grid := answers.get(page.key)) and "total" not in grid:
            grid["total"] = total_for(page, answers)
            if not any(map(any, grid["counts"])):
                grid["counts"] = None
            elif not grid["total"]:
                yield f"Expert {label}, {page.title}: there are counts, so give a total above 0."


def import_answers(survey: Survey, found: dict[str, Answers]) -> None:
    """Into the current round. Labels are kept only as hashes, which tie one person's rounds together."""
    with transaction.atomic():
        now = lock(survey)
        if now.round != survey.round or (now.sizes, now.effects, now.comparisons) != (
            survey.sizes,
            survey.effects,
            survey.comparisons,
        ):
            raise InputError("The survey has just changed. Check the file again.")
        known = {expert.label: expert for expert in survey.experts.exclude(label="")}
        this_round = Response.objects.filter(expert__survey=survey, round=survey.round)
        answered = set(this_round.values_list("expert__label", flat=True))
        if again := [label for label in found if hashed(label) in answered]:
            raise InputError(
                f"Answers from {listed(again, most=10)} were already imported in this round. Remove their "
                "rows, or use new labels."
            )
        for label, answers in found.items():
            expert = known.get(hashed(label)) or add_expert(survey, key_of(new_token()), hashed(label))
            expert.responses.create(round=survey.round, answers=answers, sent=answers, finished=True)
