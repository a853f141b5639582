"""The report's Methods, written from what was run."""

from filedrawer.analysing.analysis import Analysis
from filedrawer.citations import TURNER_2012, Cite
from filedrawer.engines.effect_priors import VAGUE_SD
from filedrawer.engines.estimates import ENOUGH_ESS, HIGHEST_RHAT
from filedrawer.engines.exact import DRAWS
from filedrawer.measures import short
from filedrawer.models.inputs import Inputs
from filedrawer.models.registry import MODELS
from filedrawer.names import counted
from filedrawer.report.blocks import Bullets, Prose, Text
from filedrawer.studies.network import Network


def methods(analysis: Analysis) -> list[Prose]:
    inputs = analysis.plan.fitter()
    ran = [MODELS[name] for name in dict.fromkeys(fit.model for fit in analysis.fits)]
    numbers: dict[str, int] = {}

    def cite(source: str) -> str:
        return f"[{numbers.setdefault(source, len(numbers) + 1)}]"

    texts = [_base_model(inputs, analysis.plan.tau_prior, cite)]
    texts += [model.methods(inputs, cite) for model in ran]
    if any(model.depends_on_size for model in ran):
        texts.append(_direction(inputs.network))
    texts += _computation(analysis)
    blocks: list[Prose] = [Text(text) for text in texts if text]
    if numbers:
        blocks.append(Bullets([f"[{number}] {source}" for source, number in numbers.items()]))
    return blocks


def _base_model(inputs: Inputs, tau_prior_name: str, cite: Cite) -> str:
    network = inputs.network
    tau = str(inputs.tau_prior)
    if tau_prior_name.lower().startswith("turner"):
        tau += f" {cite(TURNER_2012)}"
    several = counted(sum(len(study.arms) > 2 for study in network.studies), "study", "studies")
    return (
        f"We analysed {counted(len(network.studies), 'study', 'studies')} of {len(network.treatments)} treatments on "
        f"the {network.measure.scale} scale, against {network.reference}; {network.better} is better. The model is "
        f"normal, assumes consistency, and allows for the correlation within the {several} with more than two arms. "
        f"Effects had normal priors with mean 0 and SD {short(VAGUE_SD * network.unit)} unless stated, and {tau}. "
        "Estimates are posterior medians with central 95% intervals."
    )


def _direction(network: Network) -> str:
    where = f"only in studies that include {network.reference}"
    if network.order:
        where = f"in every study, with treatments ordered {', '.join(network.order)}"
    return f"Where bias depends on a study's size, it was allowed to act {where}."


def _computation(analysis: Analysis) -> list[str]:
    engines = {fit.engine for fit in analysis.fits}
    texts = []
    if "exact" in engines:
        texts.append(f"Fits marked exact were integrated numerically over tau; ranks use {DRAWS:,} independent draws.")
    if "pymc" in engines:
        texts.append(
            f"The others were sampled by NUTS in PyMC, aiming for a bulk effective sample size of {ENOUGH_ESS:,}, "
            f"R-hat of at most {HIGHEST_RHAT} and under 0.1% divergences. Any that fell short is marked unreliable."
        )
    if analysis.checks:
        texts.append(
            "Node splits compare the studies that hold both treatments with a network of all the others, at the REML "
            "tau of the whole network. Egger's test centres each result on the common-effect estimate of its "
            "comparison."
        )
    return texts
