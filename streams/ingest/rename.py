"""Giving a person the history of another name of theirs, as if it had always been an alias."""

from tiecast.models.own import MAIL
from tiecast.state.own import erase_own, read_cells
from tiecast.state.people import (
    GROUPS,
    add_stale,
    enrol,
    erase_enrolment,
    only_enrolled,
    only_stale,
)
from tiecast.state.posts import copy_posts, erase_posts
from tiecast.state.samples import move_samples, trim_samples
from tiecast.state.ties import erase_ties, read_days_of
from tiecast.streams.ingest.bookmarks import replace_post
from tiecast.streams.ingest.files import move_files
from tiecast.streams.ingest.merge import Merge


def merge_history(merge: Merge, alias: str, person: str) -> None:
    """Move ties, sums, the sample of mail, posts and files. `merge.finish` must follow.

    One alias to a transaction, since a transaction does not read its own writes.
    """
    transaction, changes = merge.transaction, merge.changes
    ties = read_days_of(transaction, alias)
    erase_ties(transaction, alias)
    changes.ties += ties
    for pair, days in ties.items():
        sender, other = (person if name == alias else name for name in pair)
        for day, count in days.items():
            merge.add_ties(sender, {other}, day, count)

    # Mail only adds up. Of a post or a file that both names have, only one counts.
    cells, rows = read_cells(transaction, [alias])
    mail = [at for at, (_, source, _) in enumerate(cells) if source == MAIL]
    merge.sums.enter_rows([(person, MAIL, cells[at][2]) for at in mail], rows[mail])
    move_samples(transaction, alias, person)
    if merge.sums.topics:
        trim_samples(transaction, [person])
    for old, post in copy_posts(transaction, alias, person):
        replace_post(merge, person, old, post)
    changes.posts += erase_posts(transaction, alias)
    move_files(merge, alias, person)
    erase_own(transaction, alias)

    for group in GROUPS:
        if only_enrolled(transaction, [alias], group):
            enrol(transaction, group, [person])
    if only_stale(transaction, [alias]):
        add_stale(transaction, [person])
    erase_enrolment(transaction, alias)
    changes.own += alias, person
    changes.forgotten.append(alias)
