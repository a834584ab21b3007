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

from tiecast.state.progress import parts_of
from tiecast.streams.kafka.broker import Broker
from tiecast.streams.kafka.reader import source_of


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
    for stage in sorted(stages, key=lambda stage: "propagate" in stage):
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

    def __init__(self, broker: Broker, propagate_owners: int, *, embedded: bool) -> None:
        self.owners = propagate_owners  # then as the last assignment has it
        self._event_topics, self._divided = broker.event_topics, broker.stage_topic("propagate")
        self._embedded = embedded
        # The embedded broker gives every topic four partitions, whatever was asked for.
        self._most_owners = propagate_owners if embedded else len(parts_of("propagate"))
        self._owned: list[str] = []

    def metadata(self, topics: Iterable[str]) -> Any:
        owned = " ".join(self._owned).encode()
        return ConsumerProtocolMemberMetadata(self.version, sorted(topics), owned)

    def on_assignment(self, assignment: Any) -> None:
        self._owned = [source_of(*partition) for partition in assignment.partitions()]
        self.owners = int(assignment.user_data or 1)

    def assign(self, cluster: Any, members: Mapping[str, Any]) -> dict[str, Any]:
        shares: dict[str, dict[str, list[int]]] = {one: defaultdict(list) for one in members}
        offers = {one: set(about.subscription) for one, about in members.items()}
        ingesters = cycle(sorted(one for one in offers if offers[one] & {*self._event_topics}))
        for topic in self._event_topics:
            partitions = sorted(cluster.partitions_for_topic(topic) or ())
            for partition, one in zip(partitions, ingesters, strict=False):
                shares[one][topic].append(partition)

        owners = min(len(cluster.partitions_for_topic(self._divided) or [0]), self._most_owners)
        stages = [(topic, 0) for topic in set().union(*offers.values()) - {*self._event_topics}]
        parts = [(self._divided, n) for n in range(owners)] if owners > 1 else []
        owned = {one: set(about.user_data.decode().split()) for one, about in members.items()}
        # The parts are placed by themselves, so that each goes to another worker where it can.
        for group in parts, set(stages) - set(parts):
            named = {source_of(*partition): partition for partition in group}
            able = {one: {n for n in named if named[n][0] in offers[one]} for one in members}
            for name, one in place_stages(able, owned).items():
                shares[one][named[name][0]].append(named[name][1])

        if self._embedded and len(members) > 1:
            # The embedded broker turns away members that ask after the leader has answered.
            time.sleep(0.3)
        return {
            one: ConsumerProtocolMemberAssignment(
                self.version, sorted(share.items()), b"%d" % owners
            )
            for one, share in shares.items()
        }
