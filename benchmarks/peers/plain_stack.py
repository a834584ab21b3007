"""The usual stack: a Faust agent, gensim on each document, one Redis pipeline an event.

Run as `python plain_stack.py KAFKA TOPIC REDIS MODEL`. It does not propagate.
"""

import asyncio
import sys

import faust
import redis
from gensim.models import LdaModel
from gensim.parsing.preprocessing import preprocess_string

MAX_RECIPIENTS = 20


async def main(kafka, topic, redis_url, model_path):
    lda = LdaModel.load(model_path)
    store = redis.Redis.from_url(redis_url)
    app = faust.App(topic, broker=f"kafka://{kafka}", web_enabled=False, topic_disable_leader=True)

    @app.agent(app.topic(topic))
    async def count(mails):
        async for mail in mails:
            sender = mail["sender"]
            words = preprocess_string(f"{mail.get('subject') or ''} {mail.get('text') or ''}")
            pipeline = store.pipeline()
            for number, share in lda.get_document_topics(lda.id2word.doc2bow(words)):
                pipeline.hincrbyfloat(f"own:{sender}", number, float(share) * len(words))
            if len(mail["recipients"]) <= MAX_RECIPIENTS:
                for recipient in mail["recipients"]:
                    pipeline.hincrby(f"ties:{sender}", recipient, 1)
            pipeline.incr("done")
            pipeline.execute()

    await app.start()
    await app.wait_until_stopped()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
