"""How the group's leader shares partitions and stages among workers."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from itertools import cycle
from typing import Any

from aiokafka.coordinator.protocol import (
    ConsumerProtocolMemberAssignment,
    ConsumerProtocolMemberMetadata,
)

from tiecast.streams.kafka.broker import Broker


def place_stages(offers: Mapping[str, Set[str]], owned: Mapping[str, Set[str]]) -> dict[str, str]:
    """Give each stage to one of the workers that offer to run it.

    A new owner must read the whole state, so a stage moves only to even out the load, and the
    costliest one, `propagate`, moves last.

    >>> stages = {"catalogue", "propagate", "tags"}
    >>> place_stages({"old": stages, "new": stages}, owned={"old": stages})
    {'catalogue': 'new', 'propagate': 'old', 'tags': 'old'}
    """
    workers = sorted(offers)
    stages = sorted(set().union(*offers.values()))
    able = {stage: [one for one in workers if stage in offers[one]] for stage in stages}
    owners = {stage: one for stage in stages for one in able[stage] if stage in owned.get(one, ())}
    load = Counter(owners.values())
    for stage in sorted(set(stages) - set(owners), key=lambda stage: (len(able[stage]), stage)):
        owners[stage] = min(able[stage], key=load.__getitem__)
        load[owners[stage]] += 1
    for stage in sorted(stages, key=lambda stage: stage.endswith("propagate")):
        idlest = min(able[stage], key=load.__getitem__)
        if load[owners[stage]] > load[idlest] + 1:
            load[owners[stage]] -= 1
            load[idlest] += 1
            owners[stage] = idlest
    return owners


class Assignor:
    """A partition assignor for aiokafka: event partitions in turn, stages by `place_stages`."""

    name = "tiecast"
    version = 0

    def __init__(self, broker: Broker, *, embedded: bool) -> None:
        self._embedded = embedded
        self._event_topics = broker.event_topics
        self._owned: list[str] = []

    def metadata(self, topics: Iterable[str]) -> Any:
        owned = " ".join(self._owned).encode()
        return ConsumerProtocolMemberMetadata(self.version, sorted(topics), owned)

    def on_assignment(self, assignment: Any) -> None:
        self._owned = [topic for topic, _ in assignment.assignment]

    def assign(self, cluster: Any, members: Mapping[str, Any]) -> dict[str, Any]:
        shares: dict[str, dict[str, list[int]]] = {one: defaultdict(list) for one in members}
        offers = {one: set(about.subscription) for one, about in members.items()}
        ingesters = cycle(sorted(one for one in offers if offers[one] & {*self._event_topics}))
        for topic in self._event_topics:
            partitions = sorted(cluster.partitions_for_topic(topic) or ())
            for partition, one in zip(partitions, ingesters, strict=False):
                shares[one][topic].append(partition)
        owners = place_stages(
            {one: topics - {*self._event_topics} for one, topics in offers.items()},
            {one: set(about.user_data.decode().split()) for one, about in members.items()},
        )
        for topic, one in owners.items():
            shares[one][topic].append(0)
        if self._embedded and len(members) > 1:
            # The embedded broker turns away members that ask after the leader has answered.
            time.sleep(0.3)
        return {
            one: ConsumerProtocolMemberAssignment(self.version, sorted(share.items()), b"")
            for one, share in shares.items()
        }
