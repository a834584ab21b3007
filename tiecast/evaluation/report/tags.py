"""The report's sections on tags and tag topics."""

from collections.abc import Iterator, Mapping
from typing import Any

from tiecast.evaluation.report.outline import Cell, Plot, Section, Table, percent

Result = Mapping[str, Any]
_WEIGHTINGS = {"tf": "tf", "tf_idf": "tf-idf"}
_KINDS = {"tags": "tags", "urls": "URLs", "users": "users", "posts": "posts"}


def tag_sections(result: Result) -> list[Section]:
    sections = [
        Section(
            "Tagging",
            f"{result['posts']:,} tagged posts. Li, Guo and Zhao found that posts per tag, URL and "
            "user follow power laws, and that the tags of a popular URL converge.",
            list(_usage(result)),
        ),
        Section(
            "Tags and keywords",
            "They found that the tags' vocabulary covers a page's important keywords, and that "
            "tags capture its main concepts.",
            list(_keywords(result)),
        ),
        Section(
            "Tag topics",
            f"{result['topics']:,} topics have the support of {result['min_support']:,} posts. In "
            "their data, URLs were more alike within a topic than between two, and topics held "
            "90% of the top tags of over 90% of users.",
            [*_similarity(result), *_topics(result)],
        ),
    ]
    return [section for section in sections if section.parts]


def _sizes(caption: str, x: str, y: str, kinds: Mapping[str, Result]) -> Iterator[Table | Plot]:
    header = "", "number", "median", "largest", "top fifth's share", "log-log slope", "R²"
    rows: list[list[Cell]] = [
        [
            *(name, one["count"], f"{one['median']:,g}", one["largest"]),
            *(percent(one["top_fifth_share"]), one["slope"], one["r_squared"]),
        ]
        for name, one in kinds.items()
    ]
    yield Table(caption, header, rows, summary=True)
    lines = {name: one["points"] for name, one in kinds.items()}
    yield Plot(caption, x, y, lines, log_x=True, log_y=True)


def _usage(result: Result) -> Iterator[Table | Plot]:
    counts = result["distributions"]
    kinds = {_KINDS[kind]: counts[kind] for kind in ("tags", "urls", "users")}
    yield from _sizes("Posts per tag, URL and user", "posts", "how many have that many", kinds)
    rows: list[list[Cell]] = [
        ["users who use a top-ten tag", percent(counts["users_of_top_tags_share"])],
        ["URLs with one post", percent(counts["urls"]["single_share"])],
    ]
    if found := result["convergence"]:
        rows += [
            ["log-log slope of a URL's distinct tags against its posts", found["slope"]],
            ["cosine of a popular URL's earlier and later tags", found["stability"]],
        ]
    yield Table("Concentration", ("measure", "value"), rows, summary=True)
    if found:
        lines = {"mean": found["points"]}
        yield Plot("Convergence", "posts of a URL", "distinct tags", lines, log_x=True, log_y=True)


def _keywords(result: Result) -> Iterator[Table | Plot]:
    if not (coverage := result["vocabulary_coverage"]):
        return
    named = {
        f"top {one['top']} {_WEIGHTINGS[one['weighting']]}": one for one in coverage["keywords"]
    }
    rows = [
        [name, percent(one["missed_by_all_tags"]["mean"]), percent(one["missed_by_own_tags"])]
        for name, one in named.items()
    ]
    header = "keywords", "missed by all tags", "missed by the page's tags"
    yield Table(f"Keywords of {coverage['pages']:,} pages", header, rows, summary=True)
    lines = {name: one["missed_by_all_tags"]["cumulative"] for name, one in named.items()}
    yield Plot(
        "Vocabulary coverage", "share of keywords missed", "share of pages at or below", lines
    )
    example = coverage["example"]
    words = [
        [name, ", ".join(example[key])] for key, name in (_WEIGHTINGS | {"tags": "tags"}).items()
    ]
    yield Table(f"One page: {example['url']}", ("top", "words"), words)
    match = result["tag_match"]
    ratios = [[match["mean"], match["median"]]]
    yield Table("Tag match ratio", ("mean", "median"), ratios, summary=True)
    yield Plot(
        "Tag match ratio", "ratio", "share of pages at or below", {"pages": match["cumulative"]}
    )


def _similarity(result: Result) -> Iterator[Table | Plot]:
    both = {"keywords": result["keyword_similarity"], "tags": result["tag_similarity"]}
    if not (found := {name: one for name, one in both.items() if one}):
        return
    header = "tf-idf of", "topics", "within a topic", "between topics", "any two URLs"
    fields = "topics", "within", "between", "any_two_urls"
    rows = [[name, *map(one.get, fields)] for name, one in found.items()]
    yield Table("Mean cosine between URLs", header, rows, summary=True)
    lines = {
        name: [(row["shared"], row["cosine"]) for row in one["by_shared_tags"]]
        for name, one in found.items()
    }
    yield Plot("Similarity between topics", "tags that two topics share", "mean cosine", lines)


def _topics(result: Result) -> Iterator[Table | Plot]:
    if coverage := result["interest_coverage"]:
        fields = "mean", "all_covered_share", "nine_tenths_covered_share"
        rows = [
            [f"top {count}", *(percent(coverage[f"top_{count}"][field]) for field in fields)]
            for count in (5, 10)
        ]
        header = "a user's tags", "in a topic", "users with all in", "users with 90% in"
        yield Table("Users' interests in the topics", header, rows, summary=True)
    if sizes := result["cluster_sizes"]:
        kinds = {_KINDS[kind]: sizes[kind] for kind in ("posts", "users", "urls")}
        yield from _sizes("Cluster sizes", "size", "topics of that size", kinds)
        yield Plot("Tags in a topic", "tags", "topics", {"topics": sizes["topics_by_tags"]})
