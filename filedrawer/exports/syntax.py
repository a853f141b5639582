"""How each package writes a prior. A pattern's fields are a `statements.Prior`'s quantities."""

from dataclasses import dataclass

FILES = ("csv", "json")
"""Forms in which priors are given as data, and not as statements."""


@dataclass(frozen=True)
class Target:
    label: str
    comment: str
    indexed: str
    normal_takes: str
    patterns: dict[str, str]
    """By family. A family that is absent cannot be expressed."""
    usage: str = ""


BUGS = {
    "normal": "{v} ~ dnorm({mean}, {precision})",
    "pooled": "prior.prec{i} <- {total_weight}\nprior.mean{i} <- ({weighted_sum}) / prior.prec{i}\n"
    "{v} ~ dnorm(prior.mean{i}, prior.prec{i})",
    "weight": "{} <- {}",
    "beta": "{v} ~ dbeta({a}, {b})",
    "uniform": "{v} ~ dunif({low}, {high})",
    "fixed": "{v} <- {value}",
    "ordered": "in.order{i} <- step({large} - {small})\none{i} ~ dbern(in.order{i})",
}
_ONES = "Give each one[k] the value 1 in the data, and start each chain with p_small below p_large."
TARGETS = {
    "bugs": Target("WinBUGS and OpenBUGS", "# {}", "{name}[{index}]", "precision", BUGS, _ONES),
    "jags": Target("JAGS", "# {}", "{name}[{index}]", "precision", BUGS, _ONES),
    "nimble": Target("NIMBLE", "# {}", "{name}[{index}]", "precision", BUGS, _ONES),
    "stan": Target(
        "Stan",
        "// {}",
        "{name}[{index}]",
        "SD",
        {
            "normal": "{v} ~ normal({mean}, {sd});",
            "pooled": "{v} ~ normal(({weighted_sum}) / ({total_weight}), inv_sqrt({total_weight}));",
            "weight": "real {} = {};",
            "beta": "{v} ~ beta({a}, {b});",
            "uniform": "{v} ~ uniform({low}, {high});",
            "fixed": "// Use {value} in place of {v}.",
            "ordered": 'if ({small} > {large}) reject("p_small is above p_large");',
        },
        "Declare each probability with the bounds of its uniform prior.",
    ),
    "brms": Target(
        "brms",
        "# {}",
        "{name}{index}",
        "SD",
        {"normal": 'priors <- c(priors, set_prior("normal({mean}, {sd})", class = "b", coef = "{v}"))'},
        "Start from priors <- empty_prior(). Each coef is the column that codes its treatment against the reference.",
    ),
    "pymc": Target(
        "PyMC",
        "# {}",
        "{name}{index}",
        "SD",
        {
            "normal": '{v} = pm.Normal("{v}", mu={mean}, sigma={sd})',
            "pooled": '{v} = pm.Normal("{v}", mu=({weighted_sum}) / ({total_weight}), sigma=({total_weight}) ** -0.5)',
            "weight": "{} = {}",
            "beta": '{v} = pm.Beta("{v}", alpha={a}, beta={b})',
            "uniform": '{v} = pm.Uniform("{v}", lower={low}, upper={high})',
            "fixed": "{v} = {value}",
            "ordered": 'pm.Potential("{v}", pm.math.switch({small} <= {large}, 0, float("-inf")))',
        },
    ),
    "bayesmeta": Target(
        "bayesmeta",
        "# {}",
        "{name}{index}",
        "SD",
        {
            "normal": "{v} <- bayesmeta(y, sigma, mu.prior.mean = {mean}, mu.prior.sd = {sd}, "
            "tau.prior = function(t) dhalfnormal(t, scale = {unit}))"
        },
        "bayesmeta fits one comparison at a time: y and sigma are that comparison's effects and standard errors. "
        "tau.prior is Filedrawer's default: change it if you chose another.",
    ),
    "stata": Target(
        "Stata bayesmh",
        "* {}",
        "y:{name}{index}",
        "variance",
        {"normal": "local priors `priors' prior({{{v}}}, normal({mean}, {variance}))"},
        "y is your outcome variable. Pass the local macro priors among the options of bayesmh.",
    ),
    "sas": Target(
        "SAS PROC MCMC",
        "/* {} */",
        "{name}{index}",
        "SD",
        {"normal": "prior {v} ~ normal({mean}, sd={sd});", "beta": "prior {v} ~ beta({a}, {b});"},
        "Declare each parameter in a parms statement.",
    ),
}
