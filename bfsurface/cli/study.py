"""The command that makes a study."""

import json
from pathlib import Path

import click

from bfsurface import api, models, progress
from bfsurface.analysis import links, loading
from bfsurface.analysis.request import Word, gather
from bfsurface.cli import words
from bfsurface.cli.commands import as_json
from bfsurface.cli.understanding import column_lines
from bfsurface.errors import InputError, quoted
from bfsurface.storage.files import check_not_input, paths_among
from bfsurface.version import VERSION

EPILOG = """With a MODEL, every term gets a row: bfsurface study zellner-siow trial.csv formula="score ~ arm*age".
title=... and note=... may follow either form."""


@click.command(epilog=EPILOG)
@click.argument("given", nargs=-1, required=True, metavar="LINK_OR_FILE... | MODEL [FILE] [NAME=VALUE]...")
@as_json
@click.option("--out", type=Path, help="A file to write, in the format that its extension names.")
@click.option("--link", "as_link", is_flag=True, help="Print the study's URL instead of its table.")
@click.option("--base", default=links.DEFAULT_BASE, show_default=True, help="Where the app is served.")
def study(given: tuple[str, ...], as_json: bool, out: Path | None, as_link: bool, base: str) -> None:
    """Several tests in one table: links and saved files, a manuscript (.pdf, .docx, .txt), or every term of a model."""
    from bfsurface.report.study import writer

    of_model = given[0] in models.names()
    sources, pairs = words.split_words(given[1:] if of_model else given, links_too=not of_model)
    if out:
        writer(out.suffix)
        check_not_input(out, paths_among(sources))
    with progress.bar():
        result, notes = _of_model(given[0], sources, pairs) if of_model else (_of_sources(sources, pairs), [])
        if out:
            result.save(out)
    link = result.link(base) if as_link else None
    if as_json:
        rows = [row.to_dict() for row in result.results]
        about = {"title": result.title, "methods": result.methods, "version": VERSION}
        click.echo(json.dumps({"analyses": rows} | about | ({"link": link} if link else {})))
    elif link or not out:
        click.echo(link or result)
    for note in notes:
        click.echo(note, err=True)


def _of_model(name: str, files: list[str], pairs: tuple[Word, ...]) -> tuple[api.Study, list[str]]:
    inputs = loading.read(name, files or None, gather(pairs))
    model, settings = inputs.build()
    result = api.Model(model, origin=inputs).study(**settings)
    if not (understood := model.understood):
        return result, []
    used, *others = understood.private_notes  # The model's other notes concern one term only.
    return result, [used, *column_lines(understood), *others]


def _of_sources(sources: list[str], pairs: tuple[Word, ...]) -> api.Study:
    given = gather(pairs)
    if others := sorted(given.keys() - {"title", "note"}):
        raise InputError(f"{quoted(others[0])} needs a model's name first: {', '.join(models.names())}.", others[0])
    return api.study(sources, **given)
