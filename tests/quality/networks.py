"""Small made-up networks in which it is known how much a person's contacts tell."""

import numpy as np
from scipy import sparse

from tiecast.models.network import Network
from tiecast.models.own import OwnInterests

TOPICS, TEAMS = 48, 4
SIMILARITY = np.eye(TOPICS)


def team_network(people=200, loyalty=0.9, seed=0):
    """Each team has twelve topics and one term. A share `loyalty` of ties stay within a team."""
    random = np.random.default_rng(seed)
    team = np.arange(people) % TEAMS
    senders = np.repeat(np.arange(people), 4)
    teams = np.where(
        random.random(len(senders)) < np.resize(loyalty, people)[senders],
        team[senders],
        random.integers(TEAMS, size=len(senders)),
    )
    recipients = random.integers(people // TEAMS, size=len(senders)) * TEAMS + teams
    kept = senders != recipients
    counts = random.integers(1, 40, len(senders)).astype(float)
    sent = sparse.csr_array((counts[kept], (senders[kept], recipients[kept])), (people, people))
    liked = np.arange(TOPICS) % TEAMS == team[:, None]
    mail = sparse.csr_array(liked * random.uniform(10, 40, liked.shape))
    documents = np.column_stack([random.integers(5, 50, people), np.zeros((people, 2))])
    return Network(
        [f"p{number:03}" for number in range(people)],
        sent,
        OwnInterests([mail, 0 * mail, 0 * mail], documents),
        sparse.csr_array(np.eye(TEAMS)[team]),
        [f"term{number}" for number in range(TEAMS)],
        ["manager" if number % 7 == 0 else "employee" for number in range(people)],
    )


def tie_events(network):
    ties = network.sent.tocoo()
    names = network.people
    return [
        {"type": "tie", "time": 0, "user": names[one], "other": names[other], "count": int(count)}
        for one, other, count in zip(ties.row, ties.col, ties.data, strict=True)
    ]


def declaration_events(network, people):
    terms = network.declared.indices
    return [
        {"type": "profile", "time": 0, "user": network.people[one]}
        | {"interests": [network.terms[terms[one]]]}
        for one in people
    ]
