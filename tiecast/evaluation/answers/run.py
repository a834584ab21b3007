"""The three tasks, each asked of the real client on a store that never saw the answers."""

from tiecast.evaluation.answers.items import ItemTask
from tiecast.evaluation.answers.messages import MessageTasks
from tiecast.evaluation.answers.past import Spool, replayed
from tiecast.evaluation.answers.scoring import Result
from tiecast.evaluation.studies.skipping import Attempts, UnsupportedError
from tiecast.settings import Settings
from tiecast.state.people import read_lists
from tiecast.state.redis.store import Store


def score_answers(
    settings: Settings, whole: Store, spool: Spool, most_people: int, attempts: Attempts
) -> Result:
    """`whole` has every event. It tells who is who and what is held out, and is then emptied."""
    identities, lists = settings.identities(whole), read_lists(whole)
    results: Result = dict.fromkeys(("who", "rank", "recommend"))
    item_task = attempts.run("recommend", lambda: ItemTask(whole, identities))
    whole.clear()
    try:
        tasks = MessageTasks(spool, identities, lists)
    except UnsupportedError as error:
        attempts.skipped |= dict.fromkeys(("who", "rank"), str(error))
    else:
        with replayed(settings, spool, lambda event: event.seconds < tasks.cut) as client:
            results["who"] = attempts.run("who", lambda: tasks.who(client))
            results["rank"] = attempts.run("rank", lambda: tasks.rank(client, most_people))
    if item_task:
        results["recommend"] = attempts.run(
            "recommend", lambda: item_task.run(settings, spool, most_people)
        )
    return results
