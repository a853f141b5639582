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
