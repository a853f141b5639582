"""The sources that a report's Methods can cite."""

from collections.abc import Callable

type Cite = Callable[[str], str]
"""Gives a source's number in the report, such as "[1]"."""

BRYANT_2023 = (
    "Bryant A and colleagues. Residual disease after primary surgical treatment for advanced epithelial ovarian "
    "cancer, part 2: network meta-analysis incorporating expert elicitation to adjust for publication bias. 2023."
)
TRINQUART_2012 = (
    "Trinquart L, Chatellier G, Ravaud P. Adjustment for reporting bias in network meta-analysis of antidepressant "
    "trials. BMC Med Res Methodol 2012;12:150."
)
TURNER_2012 = (
    "Turner RM, Davey J, Clarke MJ, Thompson SG, Higgins JPT. Predicting the extent of heterogeneity in meta-analysis, "
    "using empirical data from the Cochrane Database of Systematic Reviews. Int J Epidemiol 2012;41:818-827."
)
TURNER_2015 = (
    "Turner RM, Jackson D, Wei Y, Thompson SG, Higgins JPT. Predictive distributions for between-study heterogeneity "
    "and simple methods for their application in Bayesian meta-analysis. Stat Med 2015;34:984-998."
)
RHODES_2015 = (
    "Rhodes KM, Turner RM, Higgins JPT. Predictive distributions were developed for the extent of heterogeneity in "
    "meta-analyses of continuous outcome data. J Clin Epidemiol 2015;68:52-60."
)
HEDGES_1992 = "Hedges LV. Modeling publication selection effects in meta-analysis. Stat Sci 1992;7:246-255."
DIAS_2011 = (
    "Dias S, Welton NJ, Sutton AJ, Ades AE. NICE DSU Technical Support Document 2: a generalised linear modelling "
    "framework for pairwise and network meta-analysis of randomised controlled trials. 2011."
)
GUNHAN_2020 = (
    "Günhan BK, Röver C, Friede T. Random-effects meta-analysis of few studies involving rare events. Res Synth "
    "Methods 2020;11:74-90."
)
