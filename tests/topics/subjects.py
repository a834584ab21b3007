"""Mail about a few subjects that share no word."""

import random

SUBJECTS = {
    "gas": "gas pipeline capacity tariff compressor storage shipper nomination",
    "golf": "golf putter fairway birdie caddie bunker handicap tournament",
    "law": "lawsuit court judge appeal verdict plaintiff testimony subpoena",
    "bread": "bread yeast flour oven dough sourdough crust bakery",
    "stars": "telescope galaxy nebula comet orbit eclipse planet asteroid",
    "boats": "sailboat harbour anchor mast keel regatta rudder spinnaker",
}
EARLY, LATE = ["gas", "golf", "law"], ["bread", "stars", "boats"]


def mail(subjects, count, *, seed=0, writers=12):
    """Writer n keeps to subject n modulo their number, and writes to reader n, who is silent."""
    draw = random.Random(seed)
    events = []
    for number in range(count):
        writer = number % writers
        words = SUBJECTS[subjects[writer % len(subjects)]].split()
        events.append(
            {
                "type": "email",
                "id": f"{seed}-{number}",
                "time": 1_700_000_000 + number,
                "sender": f"writer{writer}",
                "recipients": [f"reader{writer}"],
                "text": " ".join(draw.choices(words, k=8)),
            }
        )
    return events


def subject_of(label):
    """The one subject that has every word of a label, or None."""
    words = set(label.replace(",", "").split())
    return next((name for name, text in SUBJECTS.items() if words <= set(text.split())), None)
