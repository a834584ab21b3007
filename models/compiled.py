"""Compiling inner loops with numba, and keeping the machine code between runs.

numba's own cache fails where no folder is writable, and looks only at a function's own file, though
the code of the functions that it calls is compiled into it.
"""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_log = logging.getLogger(__name__)
_MODELS = Path(__file__).parent
_IMPORT = re.compile(rb"^from tiecast\.models([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(**options: Any) -> Callable[[Function], Function]:
    """As `numba.njit`, cached, and letting other threads run meanwhile."""

    def decorate(function: Function) -> Function:
        compiled: Any = numba.njit(nogil=True, **options)(function)  # noqa: TID251
        try:
            compiled._cache = _Cache(function)  # type: ignore[no-untyped-call]
        except RuntimeError:
            _warn_of_no_cache()
        return cast(Function, compiled)

    return decorate


class _StampedByImports(CompileResultCacheImpl):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self.locator.get_source_stamp = lambda: _source_digest(Path(function.__code__.co_filename))


class _Cache(FunctionCache):
    _impl_class = _StampedByImports


@cache
def _source_digest(path: Path) -> bytes:
    """Of a file and of all in this package that it imports, however indirectly."""
    source = path.read_bytes()
    digest = hashlib.sha256(source)
    for module, names in _IMPORT.findall(source):
        place = _MODELS.joinpath(*module.decode().split("."))
        for one in place, *(place / name for name in re.findall(r"\w+", names.decode())):
            if (imported := one.with_suffix(".py")).is_file():
                digest.update(_source_digest(imported))
    return digest.digest()


@cache
def _warn_of_no_cache() -> None:
    _log.warning("no cache folder is writable, so each run compiles anew; set NUMBA_CACHE_DIR")
