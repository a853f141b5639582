"""What reviewers and their tools call their columns, as data. Names are compared without case or punctuation."""

from dataclasses import dataclass, field

from filedrawer.measures import Measure

USUAL_NAMES = {
    "study": (
        "study studlab studyc studyname trial",
        "trialname trialnam studyorsubgroup studylabel slab authoryear authorandyear firstauthoryear "
        "studyyearname acronym trialacronym studie",
        "author authors firstauthor autor erstautor auteur paper publication citation article estudio etude",
        "reference ref source name",
    ),
    "study_id": ("id studyid studyn", "trialid refid studyidentifier studynumber trialnumber studyno"),
    "year": ("year studyyear yearofstudy publicationyear yearofpublication pubyear yr jahr",),
    "treatment": (
        "treatment t trt trtc treat intervention",
        "treatmentname interventionname treatmentarm treatmentgroup node",
        "drug drugname agent regimen therapy experimental exp tx active behandlung therapie",
        "arm armname studyarm group groups arms groupname condition gruppe",
    ),
    "treatment_id": ("trtn", "treatmentid treatmentcode trtcode trtid"),
    "comparator": (
        "comparator control",
        "comparatorname controlname comparison comp ctrl versus vs kontrolle vergleich referencegroup",
    ),
    "comparison": ("contrast",),
    "effect": (
        "effect loghr lnhr logor lnor logrr lnrr",
        "logirr lnirr te logte yi diff givmean loghazardratio logoddsratio logriskratio lograteratio lor lhr",
        "es effectsize",
    ),
    "estimate": (
        "estimate hr or rr smd md hazardratio oddsratio riskratio",
        "irr rateratio relativerisk meandifference meandiff wmd standardisedmeandifference standardizedmeandifference "
        "hedgesg g cohensd effectestimate pointestimate est",
        "ahr aor arr adjustedhr adjustedor adjustedrr",
    ),
    "se": ("se stderr standarderror", "stderror"),
    "effect_se": (
        "sete sediff sei givse selogte seloghr selnhr selogor selnor selogrr selnrr selogirr selnirr selog "
        "loghrse lnhrse logorse lnorse logrrse lnrrse diffse sees seeffect sesmd semd seg smdse mdse",
    ),
    "variance": ("vi var variance varte varloghr varlogor varlogrr",),
    "lower": (
        "lower lci lcl cilower lowerci",
        "cistart cilb lb ll cil cilow lowci low lo lowerlimit lowerbound lowercl cilowerlimit lowercilimit conflow",
    ),
    "upper": (
        "upper uci ucl ciupper upperci",
        "ciend ciub ub ul ciu cihigh highci high hi upperlimit upperbound uppercl ciupperlimit uppercilimit confhigh",
    ),
    "interval": ("ci confidenceinterval interval ki",),
    "level": ("cilevel confidencelevel conflevel",),
    "comparator_variance": ("v",),
    "events": (
        "events event r responders",
        "xi nevents nevent nresponders cases ereignisse eventspct eventpct responderspct",
    ),
    "non_events": ("nonevents nonevent noevents noevent nonresponders noncases",),
    "events_of_n": ("nn rn eventsn eventstotal eventtotal",),
    "percent": ("pct percent percentage",),
    "follow_up": ("followup fu followuptime lengthoffollowup", "time duration medianfollowup meanfollowup"),
    "exposure": (
        "exposure persontime personyears patientyears pyears pyrs py pys ptyrs pyar ti timeatrisk yearsatrisk "
        "personyearsatrisk patientyearsatrisk personmonths patientmonths personweeks persondays patientdays",
    ),
    "mean": ("mean", "m average avg mw mittelwert"),
    "y": ("y",),
    "sd": ("sd stddev", "sdi stdev std standarddeviation standardabweichung"),
    "mean_se": ("sem semean",),
    "mean_and_sd": ("meansd msd",),
    "mean_and_se": ("meanse meansem",),
    "median": ("median med",),
    "q1": ("q1 p25 lowerquartile firstquartile iqrlower iqrlow",),
    "q3": ("q3 p75 upperquartile thirdquartile iqrupper iqrhigh",),
    "minimum": ("min minimum",),
    "maximum": ("max maximum",),
    "quartiles": ("iqr interquartilerange q1q3",),
    "range": ("range minmax",),
    "median_and_quartiles": ("medianiqr medianq1q3",),
    "median_and_range": ("medianrange medianminmax",),
    "n": (
        "n samplesize total",
        "ni ntotal totaln size pts enrolled patients participants people subjects npatients nparticipants "
        "totalpatients totalparticipants randomised randomized analysed analyzed nrandomised nrandomized nanalysed "
        "nanalyzed denominator anzahl fallzahl",
    ),
    "arm_count": ("na", "narms"),
}
"""By role, in tiers. A name in an earlier tier wins, and two in one tier are a question for the analyst.

`effect_se` is an `se` that cannot be a mean's, and `y` is an effect or a mean according to its neighbours.
"""

OUTCOME_NAMES = {
    "events": "deaths death died dead response responses responded remission remitters cured cures success successes "
    "relapses relapsed failures infections quitters episodes exacerbations e x d resp",
    "percent": "responsepct responserate responseratepct mortalitypct",
}
"""These may be some other outcome than the review's, so they are taken only where no other column could be meant."""

TREATED = "e ex exp experimental intervention int treatment treat trt tx t active i ig eg drug treated verum"
CONTROLS = "c ctrl ctl con cont control controls comparator comp comparison cg kontrolle placebo plac pbo sham"
"""Words that say whose a column is, as in "events_control"."""
FILLERS = "group grp arm in of the for with per number num at"
BACKGROUND = (
    "age aged smokers bmi weight female females male males women men sex baseline base bl pre before dose duration "
    "rob bias quality jadad pedro nos indirectness p pval pvalue id pmid doi covidence order dropouts dropout lost"
)
"""A heading with one of these words describes the study, and not its result."""
TIMES = "year years weeks week months month days followup follow"
"""So does one with these, unless it also names a result, as "Mean at 12 weeks" does."""
NOT_EVENTS = "without free non not alive survived survivors per rate incidence"
"""With one of these words, a heading that mentions events holds something else."""
TIME_COLUMNS = "time timepoint visit followup fu week weeks month months"
"""A study's rows that differ in such a column are the same people again."""
OUTCOME_COLUMNS = "outcome outcomes outcomename endpoint endpunkt analysisname"
"""Studies that differ in such a column are not pooled unasked."""

NAMES_A_MEASURE = {
    f"{prefix}{name}": measure
    for measure in Measure
    for name in (measure.lower(), measure.label.replace(" ", ""))
    for prefix in ("", "log", "ln", "a", "adjusted")
} | {"relativerisk": Measure.RR, "wmd": Measure.MD, "hedgesg": Measure.SMD, "cohensd": Measure.SMD}


@dataclass(frozen=True)
class Layout:
    """A tool whose names mean something other than the usual, or whose convention gives a direction."""

    name: str
    signature: str
    """It applies to a header that has all of these."""
    names: dict[str, str] = field(default_factory=dict)
    """The role of each name. An empty one marks a column that is not to be read."""
    first_against_second: bool = False
    """Whether columns numbered 1 are the treatment's, and those numbered 2 the comparator's."""


def _both(**names: str) -> dict[str, str]:
    """From the treatment's name and the comparator's, for each role."""
    pairs = {role: both.split() for role, both in names.items()}
    return {own: role for role, (own, _) in pairs.items()} | {
        other: f"comparator_{role}" for role, (_, other) in pairs.items()
    }


_METAFOR = _both(
    n="n1i n2i", mean="m1i m2i", sd="sd1i sd2i", events="x1i x2i", exposure="t1i t2i", non_events="bi di"
) | _both(events="ai ci")
_UNUSED = dict.fromkeys(["se", "variance", "var", "oe"], "")
LAYOUTS = (
    Layout("netmeta (treat1 against treat2)", "treat1 treat2 te", first_against_second=True),
    Layout("netmeta (treat1 against treat2)", "treat1 treat2 logte", first_against_second=True),
    Layout("netmeta (treat1 against treat2)", "studlab treat1 treat2", first_against_second=True),
    Layout("CINeMA (t1 against t2)", "t1 t2", first_against_second=True),
    Layout("RevMan 5", "comparisonnumber outcomenumber name", _UNUSED | {"name": "study"}, first_against_second=True),
    Layout(
        "Cochrane's data rows",
        "study experimentaln controln givmean",
        _UNUSED | {"mean": "", "cistart": "", "ciend": ""},
    ),
    Layout("RevMan Web", "study arm samplesize datatype", {"variance": ""}),
    Layout("meta", "me mc sc", _both(sd="se sc")),
    Layout("metafor", "ai ci", _METAFOR),
    Layout("metafor", "m1i m2i", _METAFOR),
    Layout("metafor", "x1i x2i", _METAFOR),
    Layout("metafor", "tpos cpos", _both(events="tpos cpos", non_events="tneg cneg")),
    Layout("Stata's metan", "tdeath cdeath", _both(events="tdeath cdeath", non_events="tnodeath cnodeath")),
    Layout("metafor", "mi sdi", {"mi": "mean"}),
    Layout("metafor", "xi mi", {"mi": "non_events"}),
    Layout("NICE TSD 2", "r1 e1 t1", {f"e{arm}": f"exposure_{arm}" for arm in range(1, 21)}),
    Layout("multinma", "r e", {"e": "exposure"}),
)
