"""How people tag: distributions, convergence, and how far the topics reach."""

import numpy as np

from tiecast.evaluation.analyses.bookmarks import Bookmarks, summed_by
from tiecast.evaluation.analyses.curves import (
    Result,
    bin_means,
    doubling_bins,
    log_log_line,
    points,
    size_distribution,
)
from tiecast.evaluation.analyses.vectors import row_sizes, strongest, unit_rows
from tiecast.evaluation.studies.skipping import require

POPULAR_TAGS = 10
POPULAR_URL_POSTS = 20
_NO_TOPICS = "no tag set has the support of a topic"


def distributions(bookmarks: Bookmarks) -> Result:
    """Posts for each tag, URL and user, and the users whom the most popular tags connect."""
    popular = np.lexsort(
        (bookmarks.tag_names.order[: len(bookmarks.tag_counts)], -bookmarks.tag_counts)
    )
    reached = row_sizes(bookmarks.tags_by_user[:, popular[:POPULAR_TAGS]]) > 0
    return {
        "tags": size_distribution(bookmarks.tag_counts),
        "urls": size_distribution(np.bincount(bookmarks.urls)),
        "users": size_distribution(np.bincount(bookmarks.users)),
        "users_of_top_tags_share": float(reached.mean()),
    }


def convergence(bookmarks: Bookmarks) -> Result:
    """A URL's distinct tags against its posts: a slope under 1 means that they converge.

    `stability` is the cosine between the tag counts of a popular URL's earlier and later posts.
    """
    saves = np.bincount(bookmarks.urls)
    require(saves.max() > 1, "no URL has two posts")
    bins, distinct = doubling_bins(saves), row_sizes(bookmarks.tags_by_url)
    result = log_log_line(bin_means(bins, saves), bin_means(bins, distinct))

    in_turn = np.lexsort((bookmarks.times, bookmarks.urls))
    urls = bookmarks.urls[in_turn]
    is_later = 2 * (np.arange(len(urls)) - (saves.cumsum() - saves)[urls]) >= saves[urls]
    popular = np.flatnonzero(saves >= POPULAR_URL_POSTS)
    halves = unit_rows(summed_by(2 * urls + is_later, bookmarks.tags[in_turn]))
    cosines = (halves[2 * popular] * halves[2 * popular + 1]).sum(axis=1)
    stability = float(cosines.mean()) if len(popular) else None
    return result | {"popular_urls": len(popular), "stability": stability}


def interest_coverage(bookmarks: Bookmarks) -> Result:
    """The share of each user's most used tags that are in some topic."""
    require(len(bookmarks.supports), _NO_TOPICS)
    require(bookmarks.users.any(), "all the posts are one user's")
    in_a_topic = bookmarks.topics.sum(axis=0) > 0
    result: Result = {"users": bookmarks.tags_by_user.shape[0]}
    for count in 5, 10:
        top = strongest(bookmarks.tags_by_user, count, bookmarks.tag_names.order)
        covered = top @ in_a_topic / row_sizes(top)
        result[f"top_{count}"] = {
            "mean": float(covered.mean()),
            "all_covered_share": float(np.mean(covered == 1)),
            "nine_tenths_covered_share": float(np.mean(covered >= 0.9)),
        }
    return result


def cluster_sizes(bookmarks: Bookmarks) -> Result:
    require(len(bookmarks.supports), _NO_TOPICS)
    lengths = row_sizes(bookmarks.topics)
    return {
        "posts": size_distribution(bookmarks.supports),
        "users": size_distribution(bookmarks.topic_users),
        "urls": size_distribution(bookmarks.topic_urls),
        "mean_tags": float(lengths.mean()),
        "topics_by_tags": points(*np.unique(lengths, return_counts=True)),
    }
