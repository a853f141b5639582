"""The methodologist's figures."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy import special

from filedrawer.measures import Z95
from filedrawer.panel.flags import priors_of
from filedrawer.panel.pooling import Panel
from filedrawer.plotting import ACCENT, GREY, INK, WIDTH, effect_axis, wrap

_NAMED = 30


def chances(panel: Panel, question: int, figure: Figure) -> None:
    """Every expert's curve against the panel's band."""
    axes = figure.subplots()
    sizes = np.array(panel.sizes)
    curves = [np.column_stack([sizes, row])[np.isfinite(row)] for row in panel.chances[panel.weights > 0, question]]
    band = np.array([panel.percentiles(question, i) or [np.nan] * 5 for i in range(len(sizes))])
    axes.fill_between(
        sizes, band[:, 1], band[:, 3], color=ACCENT, alpha=0.2, linewidth=0, label="The panel's middle half"
    )
    faint = max(0.08, min(0.7, 12 / max(len(curves), 1)))
    axes.add_collection(LineCollection(curves, colors=GREY, linewidths=0.7, alpha=faint, label="One expert"))
    axes.plot(sizes, band[:, 2], color=ACCENT, linewidth=2.2, marker="o", label="Median")
    axes.set(ylim=(-2, 102), xticks=sizes, xlabel="Patients in the study", ylabel="Chance of publication (%)")
    figure.legend(loc="outside upper center", ncols=3)


def beta_fit(panel: Panel, figure: Figure) -> None:
    """The fitted Beta over the answers, as cumulative distributions, which is how it was fitted."""
    publication = panel.publication()
    assert publication and publication.beta
    figure.set_size_inches(WIDTH, 3)
    x = np.linspace(0, 1, 201)
    pair = figure.subplots(1, 2, sharey=True)
    for axes, size, shapes in zip(pair, (0, -1), (publication.beta.small, publication.beta.large), strict=True):
        answers = panel.chances[:, :, size]
        given = np.isfinite(answers)
        axes.ecdf(
            answers[given],
            np.broadcast_to(panel.weights[:, None], answers.shape)[given],
            compress=True,
            color=INK,
            label="Answers",
        )
        axes.plot(100 * x, special.betainc(*shapes, x), color=ACCENT, linestyle="--", label="Fitted Beta")
        axes.set(
            xlim=(-2, 102),
            ylim=(0, 1.02),
            title=f"{panel.sizes[size]:,.0f} patients",
            xlabel="Chance of publication (%)",
        )
    pair[0].set_ylabel("Share of answers at or below")
    figure.legend(*pair[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)


def own_priors(panel: Panel, question: int, figure: Figure) -> None:
    """The panel's prior beside the one that each expert's grid would give alone."""
    means, sds = priors_of(panel, panel.counts[:, question])
    shown = np.flatnonzero(np.isfinite(means) & (panel.weights > 0))
    shown = shown[np.argsort(means[shown])]
    figure.set_size_inches(WIDTH, 1.4 + 0.16 * min(len(shown), _NAMED))
    axes = figure.subplots()
    rows = np.arange(len(shown))
    mean, sd = map(float, priors_of(panel, panel.mean_counts[question]))
    axes.axvspan(
        mean - Z95 * sd, mean + Z95 * sd, color=ACCENT, alpha=0.2, linewidth=0, label="The panel's prior (95% interval)"
    )
    axes.axvline(mean, color=ACCENT)
    axes.axvline(0, color=GREY, linewidth=0.7, linestyle=":")
    named = len(shown) <= _NAMED
    axes.hlines(rows, (means - Z95 * sds)[shown], (means + Z95 * sds)[shown], color=GREY, linewidth=1 if named else 0.3)
    axes.plot(means[shown], rows, "o", color=INK, markersize=3.5 if named else 1, label="One expert alone")
    axes.set_yticks(rows if named else [], [panel.experts[i] for i in shown] if named else [])
    axes.set(ylim=(len(shown), -1), xlabel=f"{panel.measure.label.capitalize()} against {wrap(panel.reference, 40, 1)}")
    effect_axis(axes, panel.measure, 9)
    figure.legend(loc="outside upper center", ncols=2)
