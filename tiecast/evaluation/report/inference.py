"""The sections on how well interests are inferred."""

from tiecast.evaluation.report.outline import Cell, Plot, Section, Table, percent
from tiecast.evaluation.studies.gating import Result

_PAPERS_TABLE_1 = {"bookmarks": 0.192, "files": 0.127, "mail": 0.296, "all": 0.451}
_SOURCES = ("bookmarks", "files", "mail")
_PAPERS_ROLES = {"employee": 0.427, "manager": 0.421, "executive": 0.402}
_THEIRS = "Wen and Lin's"


def topics(results: Result) -> Section:
    found = results["implicit"]
    columns = "mean", "sd", "min", "max", "lift", "lift_standard_error"
    header = ["Method", "Mean C", "SD", "Least", "Most", "Lift", "Its error"]
    rows = [[method, *(one[name] for name in columns)] for method, one in found.items()]
    caption = f"C of {found['paper']['n']:,} held-out people"
    ratios = [
        [among.replace("_", " "), one["popularity"], one["ratio"]]
        for among, one in results["lift_ratio"].items()
    ]
    ratio_header = ["Popularity is the mean of", "Its C", "Multiple"]
    shares = {
        method: [(at / 10 + 0.05, count / one["n"]) for at, count in enumerate(one["histogram"])]
        for method, one in found.items()
    }
    return Section(
        "Inferred topics",
        "C runs from 0 to 1, and says how near the ten inferred topics are to a person's own ten. "
        "Popularity gives everyone the active people's mean. C rises for every method when topics "
        "resemble each other, so compare the lifts over popularity. Wen and Lin report 0.451 "
        "(SD 0.217) on private data with 1,200 other topics: it is not comparable.",
        [
            Table(caption, header, rows, True),
            Table("diffusion's lift as a multiple of paper's", ratio_header, ratios, True),
            Plot("The spread of C", "C", "Share of people", shares),
        ],
    )


def sources(results: Result) -> Section:
    columns = ("paper", "mean"), ("paper", "sd"), ("paper", "min"), ("paper", "max")
    shown = (*columns, ("diffusion", "mean"), ("diffusion", "sd"))
    rows = [
        [source, *(one and one[method][name] for method, name in shown), _PAPERS_TABLE_1[source]]
        for source, one in results["sources"].items()
    ]
    header = ["Source", "paper", "SD", "Least", "Most", "diffusion", "SD", _THEIRS]
    are_several = all(results["sources"][name] != results["sources"]["all"] for name in _SOURCES)
    return Section(
        "Sources",
        "The paper's Table 1. Neighbours show one source of content, or all; a tested person's "
        "truth is always from all. A dash marks a source that this data lacks.",
        [Table("mean C by source of content", header, rows, are_several)],
    )


def terms(results: Result) -> Section:
    found = results["explicit"]
    rows: list[list[Cell]] = [
        [method, one["precision_at_k"], one["sd"]]
        + [one[measure][name] for measure in ("qp", "qr") for name in ("mean", "sd")]
        for method, one in found.items()
    ]
    rows.append([_THEIRS, None, None, 0.301, 0.269, 0.615, 0.276])
    header = ["Method", "Precision at k", "SD", "Qp", "SD", "Qr", "SD"]
    return Section(
        "Declared terms",
        "k is the number of terms that a person declared, up to ten. Qp and Qr are the paper's "
        "precision and recall of every term with a positive weight, which in a well-connected "
        "network is nearly every term; profiles list the top ten.",
        [Table(f"inferred for {found['paper']['n']:,} held-out people", header, rows, True)],
    )


def overlap(results: Result) -> Section:
    found = results["overlap"]
    rows = [
        ["Declared terms among the keywords", percent(found["declared_covered"]), "60.4%"],
        ["Keywords among the declared terms", percent(found["keywords_covered"]), "2.2%"],
    ]
    return Section(
        "Declared and written",
        "What people declare, against the 20 keywords of each of their own top 20 topics.",
        [Table(f"overlap for {found['n']:,} people", ["Mean share", "Here", _THEIRS], rows, True)],
    )


def roles(results: Result) -> Section:
    found = results["roles"]
    rows: list[list[Cell]] = [["nobody", f"{found['nobody']:.4f}", None, 0.451]]
    for role, one in found["roles"].items():
        rows.append([role, f"{one['mean']:.4f}", f"{one['sd']:.4f}", _PAPERS_ROLES[role]])
    return Section(
        "Management roles",
        "Ten times for each role, some of its writers fall silent, and the others are inferred by "
        "the paper's method. The paper's own differences were not significant.",
        [
            Table(
                f"mean C of {found['n']:,} people, with {found['left_out']:,} silent",
                ["Silent", "Mean C", "SD of the ten", _THEIRS],
                rows,
            )
        ],
    )


def next_period(results: Result) -> Section:
    found = results["temporal"]
    ways = "popularity", "paper", "diffusion", "own", "profile"
    rows = [
        [
            f"{run['half_life']:g} days" if run["half_life"] else "none",
            *(run[way]["mean"] for way in ways),
            *(run.get(name) for name in ("profile_gain", "profile_gain_standard_error")),
        ]
        for run in found["runs"]
    ]
    caption = f"C of {found['n']:,} people in the {found['days']} days after {found['until']}"
    calibration = [
        [one[column] for column in ("documents", "n", "published", "actual")]
        for one in found["calibration"]
    ]
    calibration_header = ["Documents written", "People", "Quality published", "C that followed"]
    return Section(
        "The next period",
        "Only events up to the date are used, and the truth is what people wrote after it. The "
        "two methods see the neighbours' past, own is the person's past, and a profile blends own "
        "with diffusion. The gain is the profile's, over no half-life. One topic model serves "
        "both periods.",
        [
            Table(caption, ["Half-life", *ways, "Gain", "Its error"], rows, True),
            Table("the quality of writers' profiles", calibration_header, calibration),
        ],
    )
