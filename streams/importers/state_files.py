"""What one run of a command leaves for the next, in the user's own state folder."""

from pathlib import Path

import platformdirs
from xxhash import xxh3_128_hexdigest


def state_file(*key: object) -> Path:
    folder = platformdirs.user_state_path("tiecast")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / xxh3_128_hexdigest(ascii(key).encode())


def replace_content(path: Path, content: bytes) -> None:
    """A crash leaves the old content or the new."""
    unfinished = path.with_suffix(".new")
    unfinished.write_bytes(content)
    unfinished.replace(path)
