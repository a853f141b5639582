"""The commands that work on files alone: fit, export and priors."""

import sys
from argparse import Namespace

from filedrawer.analysing.analysis import Analysis
from filedrawer.analysing.plan import Plan
from filedrawer.analysing.scenarios import scenarios_from_json
from filedrawer.analysing.steps import steps
from filedrawer.errors import InputError
from filedrawer.exports import folders, statements, tables
from filedrawer.exports.writing import write_files
from filedrawer.names import listed, tidy
from filedrawer.panel.priorset import priors_from_file
from filedrawer.report import bundle
from filedrawer.report.about import About, Source
from filedrawer.report.record import Report
from filedrawer.report.terminal import terminal
from filedrawer.sheets import read_file
from filedrawer.studies.layouts import Mapping, UnclearColumns
from filedrawer.studies.reader import read_network


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _read(options: Namespace) -> tuple[Plan, Source]:
    columns, rename = ({tidy(a): tidy(b) for a, b in pairs} for pairs in (options.column, options.rename))
    source = Source(
        read_file(options.studies), Mapping(options.layout, columns, rename, options.worksheet.strip(), options.logs)
    )
    try:
        network = read_network(
            source.data,
            measure=options.measure,
            better=options.better,
            reference=options.reference,
            order=options.order,
            mapping=source.mapping,
            known_missing=read_file(options.known_missing) if options.known_missing else None,
            unit_variance=options.unit_variance,
            simulated=options.simulated,
        )
    except UnclearColumns as error:
        raise InputError(*error.problems, "Use --layout NAME and --column ROLE COLUMN; --help lists them.") from error
    for note in network.notes:
        _say(note if len(note) < 400 else f"{note[:400]}…")
    priors = priors_from_file(read_file(options.priors)) if options.priors else None
    scenarios = getattr(options, "scenarios", None)
    plan = Plan(
        network=network,
        priors=priors,
        models=tuple(options.model),
        scenarios=scenarios_from_json(read_file(scenarios)) if scenarios else (),
        tau_prior=options.tau_prior,
        engine=options.engine,
        seed=options.seed,
        favoured=getattr(options, "favoured", ""),
        focus=tuple(map(tidy, getattr(options, "focus", ()))),
    )
    if options.drop_unused_priors:
        plan = plan.without_unused_priors()
    if plan.unused_priors:
        _say(f"Dropped the priors for {listed(plan.unused_priors)}, which no study has.")
    return plan, source


def fit(options: Namespace) -> int:
    """Exits with 1 if no model gave a result, or if one that was asked for by name did not."""
    asked, source = _read(options)
    # The answer is printed whole unless only JSON, or only certain models, are asked for.
    report = bool(options.out) or not (options.json or asked.models)
    plan = asked.resolved(report=report)
    todo = steps(plan, report=report, checks=report or not options.json)
    parts = []
    for number, step in enumerate(todo, 1):
        _say(f"[{number}/{len(todo)}] {step.label}")
        parts.append(step.run())
    analysis = Analysis(plan, tuple(parts))
    about = About(tidy(options.title), tidy(options.outcome), tidy(options.units), source)
    print(tables.results_json(analysis) if options.json else terminal(analysis, about))
    for failure in analysis.failures:
        _say(f"{failure.label} gave no result. {failure.reason}")
    if options.out:
        _say(f"Writing the report to {options.out}")
        write_files(bundle.report_files(Report.of(analysis, about)), options.out)
    return int(not analysis.fits or bool(asked.models and analysis.failures))


def export(options: Namespace) -> int:
    if len(options.model) != 1:
        raise InputError("Give exactly one --model to export.")
    plan, _ = _read(options)
    write_files(folders.export_files(plan.fitter(), options.to, options.model[0], options.scenario), options.out)
    _say(f"Wrote {options.out}. Its README.txt says how to run it.")
    return 0


def priors(options: Namespace) -> int:
    found = priors_from_file(read_file(options.priors))
    if options.to == "json":
        print(found.to_json(), end="")
    elif options.to == "csv":
        sys.stdout.buffer.write(statements.priors_csv(found, options.treatments))
    else:
        print(*statements.statements(found, options.to, options.treatments).values(), sep="\n\n")
    return 0
