"""Quix Streams 3 with batched inference and one merged Redis pipeline a batch.

Run as `python quix_streams.py KAFKA TOPIC REDIS MODEL`. It does not propagate.
"""

import sys
from collections import Counter

import numpy as np
import redis
from quixstreams import Application
from quixstreams.sinks import BatchingSink
from topic_models import load, text_of

MAX_RECIPIENTS = 20


class InterestSink(BatchingSink):
    def __init__(self, redis_url, model_path):
        super().__init__()
        self.model = load(model_path)
        self.store = redis.Redis.from_url(redis_url)

    def write(self, batch):
        mails = [item.value for item in batch]
        words_per_topic = self.model.infer(list(map(text_of, mails)))
        own, ties = {}, Counter()
        for mail, row in zip(mails, words_per_topic, strict=True):
            own[mail["sender"]] = own.get(mail["sender"], 0) + row
            if len(mail["recipients"]) <= MAX_RECIPIENTS:
                ties.update((mail["sender"], recipient) for recipient in mail["recipients"])
        pipeline = self.store.pipeline()
        for sender, row in own.items():
            for number in np.flatnonzero(row > 0.01 * row.sum()).tolist():
                pipeline.hincrbyfloat(f"own:{sender}", number, float(row[number]))
        for (sender, recipient), count in ties.items():
            pipeline.hincrby(f"ties:{sender}", recipient, count)
        pipeline.incrby("done", len(mails))
        pipeline.execute()


def main(kafka, topic, redis_url, model_path):
    app = Application(
        kafka,
        consumer_group=f"{topic}.quix",
        auto_offset_reset="earliest",
        commit_every=4_000,
        commit_interval=1,
        loglevel="WARNING",
    )
    app.dataframe(app.topic(topic)).sink(InterestSink(redis_url, model_path))
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
