"""The routes of the tag queries. Docstrings here are what OpenAPI shows."""

from typing import Annotated

from fastapi import Query

from tiecast.http.guard import API
from tiecast.http.replies import Page, Paged, Person, Reader, Routes
from tiecast.queries.errors import NotFoundError
from tiecast.queries.tags import RelatedTag, SavedUrl, TagCount, TopicPosts, UrlPosts, UserPosts
from tiecast.state.tags.topics import TagSummary, TagTopic

routes = Routes(f"{API}/tags")

Tags = Annotated[list[str], Query(description="Once for each tag.")]


@routes.add("/summary")
def tag_summary(client: Reader) -> TagSummary:
    """How many posts and tag topics there are."""
    return client.tags.summary()


@routes.add("/popular")
def popular_tags(client: Reader, paging: Paged) -> Page[TagCount]:
    """Tags, by their number of posts."""
    return paging.of(client.tags.popular)


@routes.add("/search")
def search_tags(
    client: Reader, prefix: Annotated[str, Query(description="How they start.")], paging: Paged
) -> Page[TagCount]:
    """Tags that start so, the most used first."""
    return paging.of(client.tags.search, prefix)


@routes.add("/related")
def related_tags(
    client: Reader, tag: Annotated[str, Query(description="One tag.")], paging: Paged
) -> Page[RelatedTag]:
    """Tags, by the number of posts that they share with this one."""
    return paging.of(client.tags.related, tag)


@routes.add("/topic")
def tag_topic(client: Reader, tag: Tags) -> TagTopic:
    """The tag topic that has exactly these tags."""
    if topic := client.tags.topic(tag):
        return topic
    raise NotFoundError("not found: these tags make no topic")


@routes.add("/topics")
def tag_topics(
    client: Reader,
    paging: Paged,
    tag: Annotated[str | None, Query(description="Only those that have this tag.")] = None,
) -> Page[TagTopic]:
    """Tag topics, by support."""
    return paging.of(client.tags.topics, tag)


@routes.add("/trending")
def trending_tag_topics(client: Reader, paging: Paged) -> Page[TagTopic]:
    """Tag topics with more posts in the last week than usual."""
    return paging.of(client.tags.trending)


@routes.add("/users")
def users_of_tags(client: Reader, tag: Tags, paging: Paged) -> Page[UserPosts]:
    """Users, by their posts that have all the tags."""
    return paging.of(client.tags.users, tag)


@routes.add("/urls")
def urls_of_tags(client: Reader, tag: Tags, paging: Paged) -> Page[UrlPosts]:
    """URLs, by their posts that have all the tags."""
    return paging.of(client.tags.urls, tag)


@routes.add("/topics-of-user")
def tag_topics_of_user(client: Reader, person: Person, paging: Paged) -> Page[TopicPosts]:
    """Tag topics, by a person's posts in them."""
    return paging.of(client.tags.topics_of_user, person)


@routes.add("/urls-of-user")
def urls_of_user(client: Reader, person: Person, paging: Paged) -> Page[SavedUrl]:
    """A person's bookmarks, newest first."""
    return paging.of(client.tags.urls_of_user, person)


@routes.add("/topics-of-url")
def tag_topics_of_url(
    client: Reader, url: Annotated[str, Query(description="As it was bookmarked.")], paging: Paged
) -> Page[TopicPosts]:
    """Tag topics, by a URL's posts in them."""
    return paging.of(client.tags.topics_of_url, url)
