"""The second paper's analyses, on all the tagged posts of a store. No stage need have run."""

from collections.abc import Callable
from itertools import islice

import numpy as np
from scipy import sparse

from tiecast.evaluation.analyses import usage
from tiecast.evaluation.analyses.bookmarks import Bookmarks
from tiecast.evaluation.analyses.curves import Result
from tiecast.evaluation.analyses.keywords import NO_TEXT, Keywords, tag_match, vocabulary_coverage
from tiecast.evaluation.analyses.similarity import topic_similarity
from tiecast.evaluation.analyses.vectors import tf_idf
from tiecast.evaluation.studies.skipping import Attempts, require
from tiecast.models.tags.index import TagIndex
from tiecast.models.tags.spelling import tag_speller
from tiecast.models.text.lexicon import Lexicon
from tiecast.models.topics.corpus import whole_vocabulary
from tiecast.state.posts import Post, scan_posts
from tiecast.state.redis.store import Store

_POSTS_AT_ONCE = 20_000


def analyse_tags(store: Store) -> Result:
    """Plain JSON values. An analysis that the data cannot support is None, and under `skipped`."""
    bookmarks, pages = _read(store)
    keywords = _keywords(bookmarks, pages)
    min_urls = max(2, store.settings.min_support)

    def keyword_similarity() -> Result:
        require(len(keywords.pages), NO_TEXT)
        return topic_similarity(bookmarks, keywords.weights["tf_idf"], min_urls)

    analyses: dict[str, Callable[[], Result]] = {
        "distributions": lambda: usage.distributions(bookmarks),
        "vocabulary_coverage": lambda: vocabulary_coverage(bookmarks, keywords),
        "convergence": lambda: usage.convergence(bookmarks),
        "tag_match": lambda: tag_match(bookmarks, keywords),
        "keyword_similarity": keyword_similarity,
        "tag_similarity": lambda: topic_similarity(
            bookmarks, tf_idf(bookmarks.tags_by_url), min_urls
        ),
        "interest_coverage": lambda: usage.interest_coverage(bookmarks),
        "cluster_sizes": lambda: usage.cluster_sizes(bookmarks),
    }
    result: Result = {
        "posts": len(bookmarks.urls),
        "topics": len(bookmarks.supports),
        "min_support": store.settings.min_support,
    }
    attempts = Attempts()
    result |= {name: attempts.run(name, analyse) for name, analyse in analyses.items()}
    return result | {"skipped": attempts.skipped}


def _read(store: Store) -> tuple[Bookmarks, dict[str, Post]]:
    """The tagged posts, and for each URL that has text the post that says most."""
    index, spell = TagIndex(store.settings.min_support), tag_speller(store.settings.stem_tags)
    pages: dict[str, Post] = {}
    tagged = (
        (user, post, tags)
        for user, posts in scan_posts(store)
        for post in sorted(posts, key=lambda post: post.url)
        if (tags := spell(post.tags))
    )
    while some := list(islice(tagged, _POSTS_AT_ONCE)):
        index.posts.put([(user, post.url, tags, post.time) for user, post, tags in some])
        for _, post, _ in some:
            if post.title or post.bag:
                pages[post.url] = max(pages.get(post.url, post), post, key=_text_size)
    require(index.sets.tags, "no public bookmark has tags")
    return Bookmarks(index), pages


def _text_size(post: Post) -> int:
    return len(post.bag or b"") + len(post.title)


def _keywords(bookmarks: Bookmarks, pages: dict[str, Post]) -> Keywords:
    """A stored document includes its tags, which would match themselves, so they are taken out."""
    posts, tags = list(pages.values()), bookmarks.tag_names.names
    own_tags = ["\n".join(post.tags) for post in posts]
    bags = Lexicon().unpack([*(post.content for post in posts), *own_tags, *tags])
    vocabulary = whole_vocabulary(bags)
    counts = vocabulary.count(bags)
    texts = (counts[: len(posts)] - counts[len(posts) : 2 * len(posts)]).maximum(0)
    places = bookmarks.url_names.number(list(pages)), np.arange(len(posts))
    placing = sparse.csr_array(
        (np.ones(len(posts), np.int32), places), (len(bookmarks.url_names), len(posts))
    )
    return Keywords(vocabulary.words, placing @ texts, counts[2 * len(posts) :])
