"""The report's files: what `fit --out` writes and the result page offers."""

from collections.abc import Sequence
from pathlib import Path

from filedrawer.analysing.plan import Analysis
from filedrawer.errors import InputError
from filedrawer.exports import tables
from filedrawer.exports.rendering import Files
from filedrawer.figures.catalogue import Picture
from filedrawer.plotting import Format
from filedrawer.report import html, methods
from filedrawer.report.blocks import About, Block, for_paper, walk
from filedrawer.report.outline import outline


def _figures(blocks: Sequence[Block], *formats: Format) -> list[Files]:
    drawn = {block.name: block.render(*formats) for block in walk(blocks) if isinstance(block, Picture)}
    return [{name: files[i] for name, files in drawn.items()} for i in range(len(formats))]


def html_report(analysis: Analysis, about: About) -> bytes:
    blocks = for_paper(outline(analysis, about))
    return html.standalone(about.title, blocks, *_figures(blocks, "svg"))


def word_report(analysis: Analysis, about: About) -> bytes:
    from filedrawer.report.word import word

    blocks = for_paper(outline(analysis, about))
    return word(about.title, blocks, *_figures(blocks, "png"))


def report_files(analysis: Analysis, about: About) -> Files:
    from filedrawer.report.word import word

    blocks = for_paper(outline(analysis, about))
    svgs, pngs = _figures(blocks, "svg", "png")
    files = {
        "report.html": html.standalone(about.title, blocks, svgs),
        "report.docx": word(about.title, blocks, pngs),
        "results.json": tables.results_json(analysis).encode(),
        **tables.result_tables(analysis),
        **methods.inputs(analysis.plan, about),
        **{f"figures/{name}.svg": data for name, data in svgs.items()},
        **{f"figures/{name}.png": data for name, data in pngs.items()},
    }
    for fit in analysis.fits:
        if fit.draws:
            files[f"draws/{tables.slug(fit)}.nc"] = tables.draws_netcdf(fit)
            files[f"draws/{tables.slug(fit)}.csv"] = tables.draws_csv(fit)
    return files


_MARK = ".filedrawer"


def write_files(files: Files, folder: str | Path) -> None:
    """Replaces an earlier output in the same folder, so that no stale figure remains, but never anyone's own file."""
    path = Path(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
        earlier = set((path / _MARK).read_text().splitlines()) if (path / _MARK).exists() else set()
        for name in files.keys() - earlier:
            if (path / name).exists() and (path / name).read_bytes() != files[name]:
                raise InputError(f"{path / name} is not Filedrawer's to replace. Move it, or choose another folder.")
        for stale in (file for file in path.rglob("*") if file.relative_to(path).as_posix() in earlier - files.keys()):
            stale.unlink()
        ours = [name for name in files if name in earlier or not (path / name).exists()]
        (path / _MARK).write_text("\n".join(ours))
        for name, data in files.items():
            (path / name).parent.mkdir(exist_ok=True)
            (path / name).write_bytes(data)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error


def write_report(analysis: Analysis, folder: str | Path, about: About | None = None) -> None:
    write_files(report_files(analysis, about or About()), folder)
