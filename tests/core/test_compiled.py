import sys
from importlib import import_module

import numba
import pytest

import tiecast.models
from tiecast.models import compiled

HEAD = "from tiecast.models.compiled import kernel\n"
CALLER = f"{HEAD}from tiecast.models.callee import number\n@kernel()\ndef ask(): return number()\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """The kernel `ask`, as a new process would find it after its callee was installed."""
    monkeypatch.setattr(tiecast.models, "__path__", [*tiecast.models.__path__, str(tmp_path)])
    monkeypatch.setattr(compiled, "_MODELS", tmp_path)
    (tmp_path / "caller.py").write_text(CALLER)

    def install(number):
        (tmp_path / "callee.py").write_text(f"{HEAD}@kernel()\ndef number(): return {number}\n")
        compiled._source_digest.cache_clear()
        for name in "caller", "callee":
            sys.modules.pop(f"tiecast.models.{name}", None)
        return import_module("tiecast.models.caller").ask

    return install


def test_a_kernel_is_cached_until_its_callee_changes(install):
    assert install(1)() == 1
    again = install(1)
    assert (again(), again.stats.cache_hits.total()) == (1, 1)
    assert install(22)() == 22


def test_with_no_folder_to_cache_in_a_kernel_still_runs(install, monkeypatch, caplog):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert install(3)() == 3
    assert caplog.text.count("NUMBA_CACHE_DIR") == 1
