"""The report's methods, its account of the panel, and what is needed to repeat it. All come from what was run."""

import hashlib
import shlex
from importlib.metadata import version
from platform import python_version

import msgspec

from filedrawer.analysing.plan import Analysis, Plan
from filedrawer.engines.effect_priors import VAGUE_SD
from filedrawer.engines.exact import DRAWS
from filedrawer.engines.heterogeneity import TauPrior
from filedrawer.measures import short
from filedrawer.models.result import ENOUGH_ESS, HIGHEST_RHAT
from filedrawer.names import counted, listed
from filedrawer.panel.part_a import TRINQUART
from filedrawer.panel.record import Provenance
from filedrawer.report.blocks import About, Block, Bullets, Section, Table, Text

_BRYANT = (
    "Bryant A and colleagues. Residual disease after primary surgical treatment for advanced epithelial ovarian "
    "cancer, part 2: network meta-analysis incorporating expert elicitation to adjust for publication bias. 2023."
)
_TRINQUART = (
    "Trinquart L, Chatellier G, Ravaud P. Adjustment for reporting bias in network meta-analysis of antidepressant "
    "trials. BMC Med Res Methodol 2012;12:150."
)
_TURNER = (
    "Turner RM, Davey J, Clarke MJ, Thompson SG, Higgins JPT. Predicting the extent of heterogeneity in meta-analysis, "
    "using empirical data from the Cochrane Database of Systematic Reviews. Int J Epidemiol 2012;41:818-827."
)


def installed_versions() -> dict[str, str]:
    return {"Python": python_version()} | {n: version(n) for n in ("filedrawer", "numpy", "scipy", "pymc", "nutpie")}


def methods(analysis: Analysis) -> list[Block]:
    plan, network = analysis.plan, analysis.plan.network
    ran = {fit.model for fit in analysis.fits}
    cited: list[str] = []

    def cite(source: str) -> str:
        cited.extend([source] * (source not in cited))
        return f"[{cited.index(source) + 1}]"

    tau_prior = TauPrior.parse(plan.tau_prior, network.measure, network.unit)
    tau = str(tau_prior)
    tau += f" {cite(_TURNER)}" if plan.tau_prior.lower().startswith("turner") else ""
    several = counted(sum(len(study.arms) > 2 for study in network.studies), "study", "studies")
    acts = (
        f"in every study, with treatments ordered {', '.join(network.order)}"
        if network.order
        else (f"only in studies that include {network.reference}")
    )
    texts = [
        f"We analysed {counted(len(network.studies), 'study', 'studies')} of {len(network.treatments)} treatments on "
        f"the {network.measure.scale} scale, against {network.reference}; {network.better} is better. The model is "
        f"normal, assumes consistency, and allows for the correlation within the {several} with more than two arms. "
        f"Effects had normal priors with mean 0 and SD {short(VAGUE_SD * network.unit)} unless stated, and {tau}. "
        "Estimates are posterior medians with central 95% intervals."
    ]
    if "missing-studies" in ran:
        texts.append(
            "The missing-studies model pools the panel's mean grid of unpublished studies into a normal prior, "
            "weighting each by the inverse of its sampling variance plus tau². This extends Bryant's method "
            f"{cite(_BRYANT)}."
        )
    if "conflated-prior" in ran:
        texts.append(
            f"The conflated prior {cite(_BRYANT)} weights missing studies by their sampling variance alone, from "
            "their total size. Any typed normal priors were used as given."
        )
    if ran & {"copas", "copas-by-design"}:
        forms = {"copas": "one for the network", "copas-by-design": "one for each design"}
        texts.append(
            f"The Copas selection model follows Bryant {cite(_BRYANT)}. For each design, the chances that a small and "
            "a large study are published are uniform between two of the given percentiles, with the large study's at "
            "least the small study's. The correlation between result and publication is uniform from −1 to 1 "
            f"({listed((text for model, text in forms.items() if model in ran), 'or')})."
        )
    if "regression" in ran:
        texts.append(
            f"The regression model {cite(_TRINQUART)} gives each comparison a slope on the standard error, drawn from "
            "a common normal distribution. We report the effect at the smallest observed standard error and at zero."
        )
    if "logistic-selection" in ran:
        beta = (plan.priors and plan.priors.publication and plan.priors.publication.beta) or TRINQUART
        texts.append(
            f"The logistic selection model {cite(_TRINQUART)} divides each true effect by a chance of publication "
            "that is logistic in the standard error, with priors Beta({:g}, {:g}) for a small study and "
            "Beta({:g}, {:g}) "
            "for a large one.".format(*beta.small, *beta.large)
        )
    if ran & {"copas", "copas-by-design", "regression", "logistic-selection"}:
        texts.append(f"Where bias depends on a study's size, it was allowed to act {acts}.")
    if "frequentist" in ran:
        how = "a common effect" if tau_prior.family == "none" else "tau estimated by REML"
        texts.append(
            f"The frequentist fit is generalised least squares with {how}; its intervals are confidence intervals."
        )
    engines = {fit.engine for fit in analysis.fits}
    if "exact" in engines:
        texts.append(f"Fits marked exact were integrated numerically over tau; ranks use {DRAWS:,} independent draws.")
    if "pymc" in engines:
        texts.append(
            "The others were sampled by NUTS in PyMC, aiming for a bulk effective sample size of "
            f"{ENOUGH_ESS:,}, R-hat "
            f"of at most {HIGHEST_RHAT} and under 0.1% divergences. Any that fell short is marked unreliable."
        )
    if analysis.checks:
        texts.append(
            "Node splits compare the studies that hold both treatments with a network of all the others, at the REML "
            "tau of the whole network. Egger's test centres each result on the common-effect estimate of its "
            "comparison."
        )
    references = [Bullets([f"[{i}] {source}" for i, source in enumerate(cited, 1)])] * bool(cited)
    assumed = [Section("Assumptions made in reading the studies", [Bullets(network.notes)])] * bool(network.notes)
    return [*map(Text, texts), *references, *assumed]


def panel(provenance: Provenance) -> list[Block]:
    asked = [
        Section("The questions as asked", [Bullets(record.questions)], folded=True)
        for record in [provenance.panel]
        if record
    ]
    return [Bullets(provenance.facts()), *asked]


def inputs(plan: Plan, about: About) -> dict[str, bytes]:
    """The files that the report's command reads."""
    files = {about.source.filename: about.source.data} if about.source else {}
    if plan.priors:
        files["priors.json"] = plan.priors.to_json().encode()
    if plan.scenarios:
        files["scenarios.json"] = msgspec.json.format(msgspec.json.encode(plan.scenarios))
    return files


def command(plan: Plan, about: About) -> str:
    network, source = plan.network, about.source
    options: list[tuple[str, ...]] = [
        ("measure", network.measure),
        ("better", network.better),
        ("reference", network.reference),
    ]
    options += [("order", *network.order)] * bool(network.order)
    if source:
        options += [(name, value) for name in ("layout", "worksheet") if (value := getattr(source.mapping, name))]
        options += [("logs",)] * source.mapping.logs
        options += [("column", *pair) for pair in source.mapping.columns.items()]
        options += [("rename", *pair) for pair in source.mapping.rename.items()]
    options += [(name, f"{name}.json") for name in ("priors", "scenarios") if getattr(plan, name)]
    options += [("model", model) for model in plan.models]
    options += [("tau-prior", plan.tau_prior)] * bool(plan.tau_prior) + [("engine", plan.engine)] * (
        plan.engine != "exact"
    )
    options += [("seed", str(plan.seed)), ("out", "repeated")]
    # A leading space stops a name such as "-x" from being taken for an option. Names are trimmed when read.
    words = [
        word for name, *values in options for word in (f"--{name}", *(" " * v.startswith("-") + v for v in values))
    ]
    return shlex.join(["filedrawer", "fit", source.filename if source else "STUDIES", *words])


def repeating(plan: Plan, about: About) -> list[Block]:
    digests = [[f"SHA-256 of {name}", hashlib.sha256(data).hexdigest()] for name, data in inputs(plan, about).items()]
    software = ", ".join(f"{name} {number}" for name, number in (about.versions or installed_versions()).items())
    rows = [
        *digests,
        ["SHA-256 of the studies as read", plan.network.digest],
        ["Seed", str(plan.seed)],
        ["Software", software],
    ]
    return [
        Text("Run this in the folder that holds the report and its inputs. The same versions give the same numbers."),
        Text(command(plan, about), "code"),
        Table("Inputs and software", ["Item", "Value"], rows),
    ]
