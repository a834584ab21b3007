"""Events made to stop a worker, stall it, or spoil others' results.

None may do so. They come from people of their own, who have no ties to anybody else's.
"""

import json
from itertools import product
from string import ascii_lowercase

SENDER, OTHER = "mallory@outside.example", "trudy@outside.example"
TIME = 1_700_000_000


def _mail(**fields):
    return dict(type="email", time=TIME, sender=SENDER, recipients=[OTHER]) | fields


def _bookmark(url, **fields):
    return (
        dict(type="bookmark", time=TIME, user=SENDER, url=f"https://outside.example/{url}") | fields
    )


def _file(name, **fields):
    return dict(type="file", time=TIME, user=SENDER, file=f"outside/{name}", public=True) | fields


def huge_terms(word="gas"):
    """A thousand long keys, each with the largest count."""
    return {
        f"{word} " * 200 + f"{n:010b}".replace("0", ".").replace("1", ","): 10**6
        for n in range(1_000)
    }


_ENTITY = "valve &#" + "9" * 4_301 + ";"
_MARKS = "a" + "\u0301\u0316" * 75_000

# Valid, so each must be applied.
VALID = {
    "a long character reference": _mail(text=_ENTITY),
    "a long character reference in HTML": _mail(text=f"<html><body><p>{_ENTITY}</p></body></html>"),
    "a long character reference in a page": _bookmark("entity", title=_ENTITY, text=_ENTITY),
    "a tie with an id of 2**64": dict(type="tie", time=TIME, id=2**64, user=SENDER, other=OTHER),
    "a bookmark with an id of 2**64": _bookmark("id", id=2**64, tags=["valve"]),
    "a file with an id of -2**63 - 1": _file("id", id=-(2**63) - 1, text="valve"),
    "alternating combining marks": _mail(text=_MARKS),
    "alternating combining marks in a subject": _mail(subject=_MARKS),
    "alternating combining marks in a title": _bookmark("marks", title=_MARKS),
    "huge terms": _mail(terms=huge_terms()),
    "huge terms of a file": _file("terms", terms=huge_terms()),
    "spam dated 2099": _mail(time="2099-01-01", bulk=True),
    "more spam dated 2099": _mail(time="2099-01-02", bulk=True),
    "a mail dated 2099": _mail(time="2099-01-03", text="valve"),
    "a mail of the year 1": _mail(time="0001-01-02", text="valve"),
    "NULs": _mail(subject="\0", text="\0valve\0", terms={"\0": 1, "a\0b": 2}),
    "unclosed tags": _mail(text="<html>" + "<div><a <!--" * 20_000),
    "nested quotes": _mail(subject="Re: " * 20_000, text="> " * 100_000 + "valve"),
    "a crowd": _mail(text="valve", recipients=[f"p{n}@outside.example" for n in range(20_000)]),
    "long tags": _bookmark(
        "tags", tags=["".join(pair) * 500 for pair in product(ascii_lowercase[:10], repeat=2)]
    ),
}

# Each must be rejected, with its place and cause.
INVALID = {
    "a bookmark dated 2099": _bookmark("later", time="2099-01-01", tags=["valve"]),
    "a file dated 2099": _file("later", time="2099-01-01", text="valve"),
    "a profile dated 2099": dict(type="profile", time="2099-01-01", user=SENDER, role="manager"),
    "half a surrogate pair": _mail(text="\ud800"),
    "a count of 2**64": dict(type="tie", time=TIME, user=SENDER, other=OTHER, count=2**64),
    "a time of 10**400": _mail(time=10**400),
}


def payloads():
    """All of them as JSON, each under Kafka's default limit of a megabyte."""
    return [json.dumps(event).encode() for event in (VALID | INVALID).values()]
