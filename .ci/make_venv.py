"""Make a virtual environment on a Python that tiecast supports, whichever one runs this.

    python3 .ci/make_venv.py FOLDER [oldest|newest]

It takes one from PATH, or else installs one from conda-forge in the user's cache folder.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = (Path(__file__).parents[1] / "pyproject.toml").read_text()
INSTALL = """
import asyncio, sys
from rattler import VirtualPackage, install, solve

async def main(prefix, *specs):
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)

asyncio.run(main(*sys.argv[1:]))
"""


def supported(which):
    """Versions such as "3.13", the newest first."""
    first, beyond = re.search(r'requires-python = ">=3\.(\d+),<3\.(\d+)"', PROJECT).groups()
    versions = [f"3.{minor}" for minor in reversed(range(int(first), int(beyond)))]
    return {"any": versions, "oldest": versions[-1:], "newest": versions[:1]}[which]


def fits(python, versions):
    """Debian's Python may lack `ensurepip`, and a pyenv shim may not run at all."""
    if not shutil.which(python):
        return False
    ask = [python, "-c", "import ensurepip, sys; print('%d.%d' % sys.version_info[:2])"]
    return subprocess.run(ask, capture_output=True, text=True).stdout.strip() in versions


def fetch(version):
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prefix = cache / "tiecast" / f"python{version}"
    if not (prefix / "complete").exists():
        print(f"Installing Python {version} from conda-forge in {prefix}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            python = Path(folder, "bin", "python")
            run(sys.executable, "-m", "venv", folder)
            run(python, "-m", "pip", "install", "--quiet", "py-rattler")
            # The second package rules out the free-threaded build, which few wheels serve.
            run(python, "-c", INSTALL, prefix, f"python {version}.*", "python-gil")
        (prefix / "complete").touch()
    return prefix / "bin" / "python"


def run(*command):
    if subprocess.run(command).returncode:
        sys.exit(f"tiecast needs Python {' or '.join(supported('any'))} with its venv module")


def main(folder, which="any"):
    versions = supported(which)
    if not fits(Path(folder, "bin", "python"), versions):
        candidates = [sys.executable, *(f"python{version}" for version in versions)]
        python = next((one for one in candidates if fits(one, versions)), None)
        run(python or fetch(versions[0]), "-m", "venv", "--clear", folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
