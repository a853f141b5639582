"""Results as plain text, for the command line."""

import textwrap
from collections.abc import Iterator, Sequence

from filedrawer.analysing.plan import Analysis
from filedrawer.analysing.verdict import Verdict
from filedrawer.report import answer, checks, results
from filedrawer.report.blocks import About, Block, Bullets, Section, Table, Text

_WIDTH = 110


def terminal(analysis: Analysis, about: About) -> str:
    network, verdict = analysis.plan.network, Verdict(analysis)
    blocks: list[Block] = [Section(fit.label, results.one_fit(network, fit)[1:]) for fit in analysis.fits]
    blocks += [results.model_table(analysis.fits)] * bool(analysis.fits) + results.scenarios(analysis)
    if analysis.checks:
        blocks += checks.heterogeneity(analysis.checks)
    blocks += answer.warnings(verdict)
    if verdict.unadjusted:
        blocks.append(Section("The answer", answer.answer(verdict, about)))
    return "\n".join(_lines(blocks))


def _lines(blocks: Sequence[Block], title: str = "") -> Iterator[str]:
    for block in blocks:
        match block:
            case Section():
                yield from (block.title, "=" * len(block.title))
                yield from _lines(block.blocks, block.title)
                continue
            case Text():
                yield textwrap.fill(block.text, _WIDTH)
            case Bullets():
                yield from (
                    textwrap.fill(item, _WIDTH, initial_indent="- ", subsequent_indent="  ") for item in block.items
                )
            case Table():
                yield from [block.caption] * (block.caption != title)
                widths = [max(map(len, column)) for column in zip(block.header, *block.rows, strict=True)]
                yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (block.header, *block.rows))
                yield textwrap.fill(block.note, _WIDTH)
        yield ""
