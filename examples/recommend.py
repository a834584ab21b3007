"""An app that suggests reading to a new user, who has written nothing yet.

tiecast replay examples/events.jsonl
python examples/recommend.py newcomer@example.org
"""

import sys

from tiecast import Client, TiecastError


def suggestions(client: Client, person: str) -> list[str]:
    """Three titles. Someone whom tiecast has never met gets what is popular."""
    if client.person(person):
        items = client.recommend(person, limit=3)
    else:
        favourites = client.popular().interests[:3]
        items = [item for one in favourites for item in client.items(one.topic, limit=3)]
    return list(dict.fromkeys(item.title or item.address for item in items))[:3]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        with Client() as client:
            print(*suggestions(client, sys.argv[1]), sep="\n")
    except TiecastError as error:
        sys.exit(str(error))
