import random

import pytest

from tests.tags.reference import bounded_sets, closed_sets
from tiecast.models.tags.index import TagIndex
from tiecast.models.tags.ranking import Saturation


def advance(index, posts):
    """`posts` maps a URL to its tags, or to None. Returns the topics' supports."""
    index.posts.put([("ann", str(url), tags, 0) for url, tags in posts.items()])
    index.advance()
    return {index.topics.spell(topic): n for topic, n in index.closed.supports.items()}


def saturated(index):
    return {index.sets.tags.names[tag] for tag in index.closed.saturated}


def test_a_set_becomes_redundant_and_stops_being_so():
    index, both = TagIndex(min_support=2), ("food", "recipes")
    assert advance(index, {1: both}) == {}
    assert advance(index, {2: both}) == {both: 2}
    assert advance(index, {3: ("food",)}) == {both: 2, ("food",): 3}
    assert advance(index, {3: both}) == {both: 3}
    assert advance(index, {1: None, 2: ("recipes",)}) == {("recipes",): 2}


@pytest.mark.parametrize(
    "saturation",
    [Saturation(most=3), Saturation(most=20), Saturation(0, 3, 25), Saturation(2, 5), Saturation()],
)
@pytest.mark.parametrize("seed", range(8))
def test_random_changes_leave_the_closed_sets_that_the_bound_keeps(seed, saturation):
    draw, min_support, posts = random.Random(seed), 1 + seed % 4, {}
    index = TagIndex(min_support, saturation=saturation)

    def tags():
        return [tag for odds, tag in enumerate("abcdefg", 3) if draw.random() < odds / 11]

    for step in range(50):
        lost = 0.7 if step % 25 > 15 else 0.1
        changes = {
            draw.randrange(22): None if draw.random() < lost else tags()
            for _ in range(draw.choice([1, 1, 1, 2, 3, 12]))
        }
        posts |= changes
        found = advance(index, changes), saturated(index)
        assert found == bounded_sets(list(filter(None, posts.values())), min_support, saturation)


def test_thirty_posts_of_the_same_fifty_tags_make_one_topic():
    index, tags = TagIndex(min_support=30), tuple(f"t{number:02}" for number in range(50))
    assert [advance(index, {url: tags}) for url in range(30)] == [{}] * 29 + [{tags: 30}]


def test_a_billion_closed_sets_are_bounded_and_other_topics_stay_exact():
    tags = [f"t{number:02}" for number in range(40)]
    ordinary = [["food", "recipes"]] * 30 + [["food"]] * 5
    index = TagIndex(min_support=30)
    lacking = [[tag for tag in tags if tag != absent] for absent in tags]
    found = advance(index, dict(enumerate(lacking + ordinary)))
    assert saturated(index) == set(tags)
    assert {one: found[one] for one in found if "food" in one} == closed_sets(ordinary, 30)
    assert sorted(found[one] for one in found if "food" not in one) == [38] * 780 + [39] * 40
    assert advance(index, dict.fromkeys(range(40))) == closed_sets(ordinary, 30)
    assert not saturated(index)


def test_many_small_groups_of_tags_cannot_multiply_the_topics():
    groups = [[f"g{group}t{number}" for number in range(15)] for group in range(10)]
    posts = [[tag for tag in tags if tag != absent] for tags in groups for absent in tags * 3]
    found = advance(TagIndex(min_support=3), dict(enumerate(posts)))
    assert len(found) == 10 * (15 + 15 * 14 // 2)
