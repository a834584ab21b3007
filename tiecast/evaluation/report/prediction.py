"""The sections on knowing beforehand which inferences are good."""

from collections.abc import Mapping

from tiecast.evaluation.report.outline import Plot, Section, Table, percent
from tiecast.evaluation.studies.gating import Result

_FIGURES = {
    "3a": "The person against their neighbours",
    "3b": "Degrees of separation",
    "3c": "Sources of content",
    "3d": "Sums against maxima",
    "4": "The five factors",
}


def for_topics(results: Result) -> Section:
    live, svr = results["live_predictor"], results["svr"]
    gates = {f"live, {method}": live[method] for method in ("diffusion", "paper")}
    text = (
        "A gain is the mean C of the best-predicted people over everyone's. The live predictor "
        "gives profiles their quality, under either method. The calibration error is the widest "
        "gap between predicted and actual C in any tenth of people. Wen and Lin gained 42.8% with "
        "their criterion of 0.5, at a precision of 0.62 and a recall of 0.5."
    )
    if svr:
        gates |= {"SVR, tuned": svr["tuned"], "SVR, paper's settings": svr["paper_settings"]}
        tuned = svr["tuned"]["settings"]
        text += (
            " Their SVR predicts the paper method's C from 46 features of the ego network, with "
            "s = 0.2 and c = 1. Tuned within each fold, on the features' logarithms, it most often "
            f"had s = {tuned['s']:g}, c = {tuned['c']:g} and a cost of {tuned['cost']:g}."
        )
    return Section("Trusting topics", text, _parts(gates, "C"))


def for_terms(results: Result) -> Section:
    live, svr = results["live_predictor_terms"], results["svr_terms"]
    gates = {f"live, {method}": live[method] for method in ("diffusion", "paper")}
    text = "The live predictor learns precision at k from the people who declared terms."
    if svr:
        gates |= {"SVR, Qr": svr["qr"], "SVR, Qp": svr["qp"]}
        text += (
            " As in the paper, the SVR that learned C picks whose terms to infer. Wen and Lin "
            "gained 39.3% in Qr and 101% in Qp."
        )
    return Section("Trusting terms", text, _parts(gates, "quality"))


def ablations(results: Result) -> Section:
    found = results["ablations"]
    whole = found["all_features"]
    rows = [["nothing", None, whole["average_precision"], whole["precision_at_half_recall"]]]
    plots = []
    for figure, curves in found["figures"].items():
        for name, one in curves.items():
            measures = "average_precision", "precision_at_half_recall"
            rows.append([name, figure, *(one and one[measure] for measure in measures)])
        if lines := {f"without {name}": one["curve"] for name, one in curves.items() if one}:
            caption = f"Figure {figure}: {_FIGURES[figure]}"
            reference = "all features", whole["curve"]
            plots.append(Plot(caption, "Recall", "Precision", lines, reference=reference))
    header = ["Left out", "Figure", "Average precision", "Precision at recall 0.5"]
    return Section(
        "What the SVR relies on",
        "The paper's Figures 3 and 4: the tuned SVR is trained again without some features. The "
        "lower a curve, the more they mattered. A dash marks features that this data lacks.",
        [Table(f"finding C above {found['criterion']:.2f}", header, rows), *plots],
    )


def _parts(gates: Mapping[str, Result], measure: str) -> list[Table | Plot]:
    rows = [
        [name, one["mean"], one["correlation"], one["calibration_error"]]
        + [percent(one[gain], "+") for gain in ("gain_at_25", "gain_at_10", "perfect_gain_at_25")]
        for name, one in gates.items()
    ]
    header = ["Predictor", f"Mean {measure}", "r", "Calibration", "Best 25%", "Best 10%"]
    gains = {name: [(x, 100 * y) for x, y in one["gains"]] for name, one in gates.items()}
    deciles = {
        name: [(decile["predicted"], decile["actual"]) for decile in one["deciles"]]
        for name, one in gates.items()
        if all(0 <= decile["predicted"] <= 1 for decile in one["deciles"])  # else off the scale
    }
    actual = [y for points in deciles.values() for _, y in points]
    diagonal = "perfect", [(end, end) for end in (min(actual), max(actual))]
    return [
        Table("the gain from gating", [*header, "Perfect 25%"], rows, True),
        Plot("Gain by coverage", "Share of people served", "Gain, %", gains),
        Plot("Calibration, by tenth of people", "Predicted", "Actual", deciles, reference=diagonal),
        *_classifiers(gates, measure),
    ]


def _classifiers(gates: Mapping[str, Result], measure: str) -> list[Table | Plot]:
    """The paper's Figures 2 and 5."""
    columns = "base_rate", "precision_at_half_recall", "mean", "sd"
    rows = [
        [
            *(name, f"{one['criterion']:g}", *(one[column] for column in columns)),
            *(percent(one["gain"], "+"), percent(one["coverage"])),
        ]
        for name, gate in gates.items()
        for one in gate["criteria"]
    ]
    header = [
        "Predictor",
        f"{measure} above",
        "Share above",
        "Precision",
        "Mean",
        "SD",
        "Gain",
    ]
    caption = f"finding those whose true {measure} is high, at a recall of 0.5 (not a min_quality)"
    plots = [
        Plot(f"Precision and recall: {name}", "Recall", "Precision", curves)
        for name, gate in gates.items()
        if (curves := {f"above {one['criterion']:g}": one["curve"] for one in gate["criteria"]})
    ]
    return [Table(caption, [*header, "Coverage"], rows), *plots] if rows else []
