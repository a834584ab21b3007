import json
import math
from collections import Counter
from itertools import combinations, product
from statistics import mean

import pytest

from tests.tags.reference import Expected, bookmark, random_bookmarks
from tiecast.evaluation.analyses.run import analyse_tags
from tiecast.evaluation.report.tags import tag_sections
from tiecast.evaluation.studies.skipping import UnsupportedError


@pytest.fixture
def analysed(new_store, feed):
    def analyse(events, **shape):
        store = new_store(**shape)
        feed(store, events)
        result = analyse_tags(store)
        assert json.loads(json.dumps(result, allow_nan=False)) == result
        assert tag_sections(result)
        return result

    return analyse


def test_a_tag_matches_only_words_of_the_page_itself(analysed):
    result = analysed(
        [
            bookmark("ann", "x", ["dns", "name-servers", "linux"], text="A name server and DNS."),
            bookmark("bob", "x", ["linux"]),
            bookmark("bob", "y", ["linux", "the"], title="Kernel modules"),
        ]
    )
    # On x, two tags of one post each match, and linux, of three posts, does not.
    assert result["tag_match"]["mean"] == pytest.approx((2 / 5 + 0) / 2)
    coverage = result["vocabulary_coverage"]
    assert sorted(coverage["example"]["tf"]) == ["dns", "name", "servers"]
    assert coverage["example"]["tags"][0] == "linux"
    assert coverage["keywords"][0]["missed_by_all_tags"]["mean"] == 0.5


def test_tf_idf_passes_over_words_that_every_page_has(analysed):
    pages = {"x": "page page page golf", "y": "page page soup"}
    events = [bookmark("ann", url, ["golf", "soup"], text=text) for url, text in pages.items()]
    rows = analysed(events)["vocabulary_coverage"]["keywords"]
    missed = {row["weighting"]: row["missed_by_all_tags"]["mean"] for row in rows}
    assert missed == {"tf": 0.5, "tf_idf": 0}


def test_similarity_equals_the_mean_over_every_pair_of_urls(analysed):
    events = random_bookmarks(5, 120, urls=40)
    expected = Expected(events, 6)
    counts = {}
    for post in filter(lambda post: post["tags"], expected.posts):
        counts.setdefault(post["url"], Counter()).update(post["tags"])
    pages = Counter(tag for tags in counts.values() for tag in tags)
    vectors = {
        url: [tags[tag] * math.log(len(counts) / pages[tag]) for tag in pages]
        for url, tags in counts.items()
    }

    def cosine(first, second):
        pairs = [(vectors[a], vectors[b]) for a, b in product(first, second) if a != b]
        dots = [(sum(map(float.__mul__, a, b)), math.hypot(*a) * math.hypot(*b)) for a, b in pairs]
        return mean(dot / lengths for dot, lengths in dots)

    clusters = {topic: expected.clusters["url", topic] for topic in expected.supports}
    clusters = {topic: urls for topic, urls in clusters.items() if len(urls) >= 6}
    between = {(a, b): cosine(clusters[a], clusters[b]) for a, b in combinations(clusters, 2)}
    found = analysed(events, min_support=6)["tag_similarity"]
    assert found["topics"] == len(clusters) > 10
    assert found["within"] == pytest.approx(mean(cosine(one, one) for one in clusters.values()))
    assert found["between"] == pytest.approx(mean(between.values()))
    assert len(found["by_shared_tags"]) > 1
    for row in found["by_shared_tags"]:
        some = [value for (a, b), value in between.items() if len({*a} & {*b}) == row["shared"]]
        assert (row["pairs"], row["cosine"]) == (len(some), pytest.approx(mean(some)))


def test_coverage_counts_a_users_most_used_tags(analysed):
    events = [bookmark("ann", url, "abcde") for url in "xyz"]
    events += [bookmark("ann", "w", "f"), bookmark("bob", "x", "ag")]
    result = analysed(events, min_support=3)
    coverage = result["interest_coverage"]
    assert (coverage["top_5"]["mean"], coverage["top_5"]["all_covered_share"]) == (0.75, 0.5)
    assert coverage["top_10"]["mean"] == pytest.approx((5 / 6 + 1 / 2) / 2)
    assert result["cluster_sizes"]["topics_by_tags"] == [[1, 1], [5, 1]]
    assert result["distributions"]["urls"]["single_share"] == 0.75


def test_stability_compares_a_urls_earlier_and_later_posts(analysed):
    events = [bookmark(f"u{n}", "x", "a" if n < 10 else "ab", day=n) for n in range(20)]
    found = analysed([*events, bookmark("ann", "y", "a")])["convergence"]
    assert (found["points"], found["popular_urls"]) == ([[1, 1], [20, 2]], 1)
    assert found["stability"] == pytest.approx(math.sqrt(0.5))


@pytest.mark.parametrize("fields", [{}, {"title": "the"}, {"title": "golf"}])
def test_what_one_post_cannot_show_is_skipped_with_the_reason(analysed, fields):
    result = analysed([bookmark("ann", "x", ["!"], **fields)])
    assert result["skipped"]["convergence"] == "no URL has two posts"
    assert set(result["skipped"]) == {name for name, found in result.items() if found is None}


def test_without_tags_there_is_nothing_to_analyse(analysed):
    with pytest.raises(UnsupportedError, match="tags"):
        analysed([bookmark("ann", "x", [])])
