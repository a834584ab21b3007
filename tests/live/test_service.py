"""Whole workers, as processes."""

import json
import shlex
import subprocess

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.live.conftest import ON_APACHE
from tests.live.fault_run import SHARES, fault_run
from tests.live.processes import TIECAST, own_environment
from tests.live.samples import lines, mail, write_raw
from tiecast.state.progress import STAGES, is_running
from tiecast.streams.generate import Organisation


def samples(worker):
    families = text_string_to_metric_families(worker.get("/metrics")[1])
    return {(one.name, *one.labels.values()): one.value for f in families for one in f.samples}


def test_stages_run_where_they_are_told_and_sigterm_drains(live, send, live_cli):
    live.settings["min_writers"] = "1"
    ingester = live.start_worker("--stages", "ingest")
    others = live.start_worker("--stages", ",".join(STAGES), "--session-timeout", 3)
    send([mail(1)])
    write_raw(live.broker, [b"{"])
    live.wait_until_settled()
    assert "gas" in json.loads(live_cli("lookup", "bob@x.org").stdout)["interests"][0]["label"]
    assert ingester.wait_until_ready().get("/health") == (200, "ok\n")
    assert len(ingester.stage_processes()) == 1

    metrics = samples(others.wait_until_ready())
    assert metrics["tiecast_stage_owned", "propagate"] == 1
    assert metrics["tiecast_events_total", "rejected"] == 1
    assert metrics["tiecast_stalest_profile_seconds",] == 0
    assert any(name == "tiecast_model_topics" for name, *_ in metrics)
    assert samples(ingester)["tiecast_lag_events", f"{live.broker.topic('email')}/0"] == 0

    assert (ingester.stop(), others.stop()) == (0, 0)
    live.wait_until(lambda: not is_running(live.store, "propagate"))
    assert "Traceback" not in live.logs()


def test_export_after_faults_matches_a_clean_replay(request, kafka, cli, tmp_path):
    history, model = tmp_path / "history.jsonl", tmp_path / "model"
    history.write_text(lines(Organisation(people=60).events()))
    assert cli("train", history, "--out", model).exit_code == 0
    apache = request.getfixturevalue("apache") if ON_APACHE else None
    faults = list(SHARES) if apache else ["restore_redis", "resend", "pause_worker", "kill_stage"]
    fault_run(tmp_path, kafka, apache, history, model, faults, seed=1)


@pytest.mark.skipif(ON_APACHE, reason="the demo has its own broker")
def test_demo_gives_a_newcomer_interests_and_its_get_works(tmp_path):
    environment = own_environment(redis="redis://127.0.0.1:1", kafka="unused")
    command = [*TIECAST, "demo", "--port", "0"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True
    ) as demo:
        try:
            get = next(line for line in demo.stdout if " GET " in line)
            profile = json.loads(subprocess.check_output(shlex.split(get)))
        finally:
            demo.terminate()
        demo.communicate()
    assert demo.returncode == 0
    assert profile["basis"] == "inferred"
    assert profile["interests"]
    assert list(tmp_path.iterdir()) == []
