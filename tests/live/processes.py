"""Real workers and a real Redis as processes, which tests and benchmarks start, break and watch."""

import os
import re
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request

import psutil
import redis

from tests.live.apache_kafka import free_port
from tiecast.state.redis.embedded import server_program

TIECAST = (sys.executable, "-m", "tiecast")


def own_environment(**settings):
    """This process's, with no tiecast settings but these."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("TIECAST_")}
    return kept | {f"TIECAST_{name.upper()}": str(value) for name, value in settings.items()}


def run_tiecast(folder, *arguments, **settings):
    """Run a command that must succeed."""
    command = [*TIECAST, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=own_environment(**settings), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def wait_until(condition, describe=lambda: "", seconds=180, every=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s\n{describe()}")
        time.sleep(every)
    return result


def family(pid):
    try:
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def cpu_seconds(pid):
    """Of a process and its descendants, living and dead."""
    return sum(sum(process.cpu_times()[:4]) for process in family(pid))


class RedisServer:
    """A Redis on loopback that keeps its port and its files through `kill` and `start`."""

    def __init__(self, folder, *options, password=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port = folder, (port := free_port())
        self.url = f"redis://{f':{password}@' if password else ''}127.0.0.1:{port}"
        self.client = redis.Redis.from_url(self.url, retry=None)
        self._command = [
            *(server_program(), "--bind", "127.0.0.1", "--port", str(port), "--save", ""),
            *(*options, "--requirepass", password or ""),
        ]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self.process = subprocess.Popen(self._command, cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_until(self._answers, lambda: "Redis did not start", seconds=60, every=0.01)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.client.connection_pool.disconnect()

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False


class Sentinel(RedisServer):
    """Watches `primary`, and promotes a replica only in `fail_over`. `primary_url` finds it."""

    def __init__(self, folder, primary):
        super().__init__(folder)
        self.primary, self._others = primary, []
        self.primary_url = f"redis+sentinel://127.0.0.1:{self.port}/main"
        (folder / "sentinel.conf").write_text(
            f"bind 127.0.0.1\nport {self.port}\n"
            f"sentinel monitor main 127.0.0.1 {primary.port} 1\n"
            "sentinel down-after-milliseconds main 600000\n"
        )
        self._command = [server_program(), folder / "sentinel.conf", "--sentinel"]

    def __exit__(self, *_):
        for server in self, *self._others:
            server.kill()

    def fail_over(self, write):
        """Kill the primary. What `write` makes it take just before never reaches the replica."""
        replica = RedisServer(self.folder / f"replica{len(self._others)}")
        self._others.append(replica)
        replica.start()
        self.primary.client.config_set("repl-diskless-sync-delay", 0)
        replica.client.replicaof("127.0.0.1", self.primary.port)
        wait_until(lambda: replica.client.info("replication")["master_link_status"] == "up")
        self.client.sentinel_reset("main")  # or it would notice the replica only in ten seconds
        wait_until(lambda: self.client.sentinel_slaves("main"))
        replica.client.config_set("masterauth", "cuts the link")
        self.primary.client.client_kill_filter(_type="replica")
        write()
        self.primary.kill()
        self.client.sentinel_set("main", "down-after-milliseconds", 1_500)
        wait_until(lambda: self.client.sentinel_master("main")["port"] == replica.port)
        self.client.sentinel_set("main", "down-after-milliseconds", 600_000)
        self.primary = replica


class WorkerProcess:
    def __init__(self, log, options, settings):
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [*TIECAST, "worker", "--health-port", "0", *map(str, options)],
                cwd=log.parent,
                env=own_environment(**settings),
                stdout=output,
                stderr=output,
            )

    @property
    def log(self):
        return self._log.read_text()

    def get(self, path):
        """The status and the body of an answer from the worker's health port."""
        found = self.wait_until(lambda: re.search(r"metrics are at (\S+)", self.log))
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            answer = direct.open(found[1] + path, timeout=60)
        except urllib.error.HTTPError as refusal:
            answer = refusal
        with answer:
            return answer.status, answer.read().decode()

    def wait_until(self, condition):
        def while_alive():
            assert self.process.poll() is None, f"the worker ended:\n{self.log}"
            return condition()

        return wait_until(while_alive, lambda: self.log)

    def wait_until_ready(self):
        self.wait_until(lambda: self.get("/ready")[0] == 200)
        return self

    def stage_processes(self):
        """With ingest's. A server process forks them, so they are the grandchildren."""
        helpers = psutil.Process(self.process.pid).children()
        return [stage for helper in helpers for stage in helper.children()]

    def signal_all(self, number):
        """Send a signal to the worker and its stages, as happens when a machine is paused."""
        for process in family(self.process.pid) if self.process.poll() is None else ():
            try:
                process.send_signal(number)
            except psutil.NoSuchProcess:
                continue

    def stop(self):
        self.process.terminate()
        return self.process.wait(120)

    def kill(self):
        self.signal_all(signal.SIGCONT)
        self.process.kill()
        self.process.wait()
