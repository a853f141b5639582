"""Filedrawer from Python, with no Django settings and no database. docs/analysing.md has examples."""

from filedrawer.analysing.plan import Analysis, analyse
from filedrawer.analysing.scenarios import Scenario
from filedrawer.errors import InputError
from filedrawer.exports.statements import statements
from filedrawer.models.fitting import fit
from filedrawer.models.result import Fit
from filedrawer.panel.priorset import MissingStudies, Normal, PriorSet, read_priors
from filedrawer.report.blocks import About
from filedrawer.report.bundle import write_report
from filedrawer.studies.layouts import Mapping
from filedrawer.studies.network import Network, Study
from filedrawer.studies.reader import read_studies

__all__ = [
    "About",
    "Analysis",
    "Fit",
    "InputError",
    "Mapping",
    "MissingStudies",
    "Network",
    "Normal",
    "PriorSet",
    "Scenario",
    "Study",
    "analyse",
    "fit",
    "read_priors",
    "read_studies",
    "statements",
    "write_report",
]
