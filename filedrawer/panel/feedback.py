"""What experts see of each other's answers in the next round."""

import numpy as np

from filedrawer.measures import Array
from filedrawer.panel.pages import ChancePage, GridPage, TotalPage
from filedrawer.panel.pooling import Panel
from filedrawer.panel.questionnaire import Questionnaire


def quartile_feedback(questionnaire: Questionnaire, panel: Panel) -> dict[str, list[str]]:
    """By page key. A median needs three answers and quartiles five, or they would show every one."""
    counted = panel.weights > 0

    def middle(answers: Array, found: tuple[float, ...] | None, unit: str) -> list[str]:
        count = np.isfinite(answers[counted]).sum()
        if not found or count < 3:
            return []
        _, lower, median, upper, _ = found
        return [f"{median:g}{unit} (middle half {lower:g} to {upper:g})" if count >= 5 else f"{median:g}{unit}"]

    feedback = {}
    for q, question in enumerate(questionnaire.questions):
        feedback[question.key(ChancePage.kind)] = [
            f"{questionnaire.size_label(size)}: {text}"
            for i, size in enumerate(questionnaire.sizes)
            for text in middle(panel.chances[:, q, i], panel.percentiles(q, i), "%")
        ]
        feedback[question.key(TotalPage.kind)] = middle(panel.totals[:, q], panel.total_percentiles(q), " missing")
        if (panel.counts[counted, q].sum(axis=(1, 2)) > 0).sum() >= 3:
            feedback[question.key(GridPage.kind)] = [questionnaire.restate(question, panel.mean_counts[q].tolist())]
    return feedback
