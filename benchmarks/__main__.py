"""Runs benchmarks, prints their figures, and can write them as JSON Lines."""

import dataclasses
import json
from importlib import import_module
from pathlib import Path
from typing import TextIO

import click

NAMES = sorted(
    path.stem
    for path in Path(__file__).parent.glob("[!_]*.py")
    if "\ndef run(data" in path.read_text()
)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--out", type=click.File("a"), help="Append the figures to this file.")
def main(data: Path, names: tuple[str, ...], out: TextIO | None) -> None:
    """Run the named benchmarks, or all, on the event files in the folder DATA."""
    for name in names or NAMES:
        print(f"## {name}", flush=True)
        for figure in import_module(f"benchmarks.{name}").run(data.resolve()):
            print(figure, flush=True)
            if out:
                print(json.dumps({"benchmark": name} | dataclasses.asdict(figure)), file=out)


if __name__ == "__main__":
    main()
