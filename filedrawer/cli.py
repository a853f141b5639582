"""The `filedrawer` command. It imports nothing heavy until it knows what is wanted."""

import argparse
import io
import os
import sys
from importlib.metadata import version

from filedrawer.errors import InputError

_SITE_COMMANDS = {
    "demo": "load the example review and serve it on this computer",
    "serve": "run the web server and its workers for real use",
    "worker": "run workers alone, to share the queue from another host",
    "adduser": "make a team member's account, and print a one-time sign-in link",
    "backup": "copy the database to a file, while the server runs",
    "restore": "replace the database with a backup",
}


def _add_study_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("studies", metavar="STUDIES", help="a CSV, TSV or XLSX file")
    add("--measure", required=True, type=str.upper, choices=["HR", "OR", "RR", "SMD", "MD"])
    add("--better", required=True, type=str.lower, choices=["lower", "higher"], help="which outcome is better")
    add("--reference", required=True, metavar="NAME", help="the treatment that the others are compared with")
    add("--priors", metavar="FILE", help="a priors file (JSON)")
    add("--drop-unused-priors", action="store_true", help="ignore priors for treatments that no study has")
    add(
        "--model",
        action="append",
        default=[],
        metavar="NAME",
        help="standard, frequentist, missing-studies, conflated-prior, copas, copas-by-design, regression or "
        "logistic-selection; fit takes several, and by default all that the priors allow except copas-by-design",
    )
    add("--order", nargs="+", default=[], metavar="NAME", help="every treatment, oldest or control first")
    add(
        "--tau-prior",
        default="",
        metavar="PRIOR",
        help="half-normal:SD (default: 1, or the data's scale for MD), uniform:LIMIT, log-normal:MEAN,SD, none, "
        "or a name such as turner:mortality,drug-v-control",
    )
    add(
        "--engine",
        default="exact",
        choices=["exact", "pymc"],
        help="pymc samples even where there is an exact solution",
    )
    add("--seed", type=int, default=1)
    add = parser.add_argument_group("files whose columns are not recognised").add_argument
    add("--layout", default="", help="contrasts, intervals, base-rows, counts, means or mean-ses")
    add(
        "--column", nargs=2, action="append", default=[], metavar=("ROLE", "COLUMN"), help="such as: --column se StdErr"
    )
    add("--rename", nargs=2, action="append", default=[], metavar=("OLD", "NEW"), help="rename a treatment")
    add("--logs", action="store_true", help="confirm that effects which look like ratios are logs")
    add("--worksheet", default="", metavar="NAME", help="which sheet of a workbook to read")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="filedrawer",
        description="Network meta-analysis, adjusted for the studies that experts believe were never published.",
        epilog="Django's own commands, such as check and migrate, also work.",
    )
    top.add_argument("--version", action="version", version=version("filedrawer"))
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    fit = commands.add_parser("fit", help="fit models to a file of studies")
    _add_study_options(fit)
    fit.add_argument("--scenarios", metavar="FILE", help="scenarios to show beside the main analysis (JSON)")
    fit.add_argument("--json", action="store_true", help="print JSON, on the analysis scale")
    fit.add_argument("--out", metavar="DIR", help="write the report, figures, tables and draws here")
    fit.add_argument("--title", default="Network meta-analysis", help="the report's title")
    fit.add_argument("--outcome", default="the outcome", help='its name in sentences, such as "death"')
    fit.add_argument("--units", default="", help="of a mean difference")

    export = commands.add_parser("export", help="write one model as a folder for another package")
    _add_study_options(export)
    export.add_argument("--scenario", help="such as 0-50 for copas, or zero-se for regression; default: the headline")
    export.add_argument("--to", required=True, choices=["jags", "stan", "pymc", "netmeta", "gemtc", "multinma"])
    export.add_argument("--out", required=True, metavar="DIR")

    priors = commands.add_parser("priors", help="print a priors file as statements for another package")
    priors.add_argument("priors", metavar="FILE")
    priors.add_argument(
        "--to", required=True, help="bugs, jags, nimble, stan, brms, pymc, bayesmeta, stata, sas, csv or json"
    )
    priors.add_argument("--treatments", nargs="+", default=[], metavar="NAME", help="number them in this order")
    for name, text in _SITE_COMMANDS.items():
        commands.add_parser(name, help=text)
    return top


def _site_command(arguments: list[str]) -> int:
    """Settings come from the environment, so a site with no public address is given its local one here."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "filedrawer_site.settings")
    peek = argparse.ArgumentParser(prog=f"filedrawer {arguments[0]}", add_help=False)
    peek.add_argument(
        "--port", type=int, default="8000" if arguments[0] == "demo" else os.environ.get("FILEDRAWER_PORT", "8000")
    )
    if arguments[0] == "demo":
        for name in ("DATABASE_URL", "FILEDRAWER_URL"):
            os.environ.pop(name, None)
    if arguments[0] in ("demo", "serve", "adduser"):
        os.environ.setdefault("FILEDRAWER_URL", f"http://127.0.0.1:{peek.parse_known_args(arguments)[0].port}")
    from django.core.management import execute_from_command_line

    execute_from_command_line(["filedrawer", *arguments])
    return 0


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        if arguments and arguments[0] not in ("fit", "export", "priors", "-h", "--help", "--version"):
            return _site_command(arguments)
        options = parser().parse_args(arguments)
        from filedrawer import file_commands

        return getattr(file_commands, options.command)(options)
    except InputError as error:
        print(*error.problems, sep="\n", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
