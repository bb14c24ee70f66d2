"""The command that writes the bundled tables as files."""

from pathlib import Path

import click

from biasvar.errors import InputError


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def dataset(names: tuple[str, ...]) -> None:
    """Write an example table to NAME.csv, to try the other commands on.

    NAME is houses, penguins or spam.
    """
    from biasvar import datasets
    from biasvar.report.destination import write_whole

    contents = {name: datasets.csv_content(name) for name in names}
    for name, content in contents.items():
        path, source = Path(f"{name}.csv"), datasets.SOURCES[name]
        if path.exists() and (not path.is_file() or path.read_bytes() != content):
            raise InputError(
                f"{path} already exists, and holds something else. Move it, or run this in another folder."
            )
        write_whole(path, content)
        click.echo(f"Wrote {path}. Its target is {source.target}. {source.credit}.", err=True)
