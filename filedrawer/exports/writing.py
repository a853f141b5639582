"""Writing files into a folder that may hold someone's own."""

from pathlib import Path

from filedrawer.errors import InputError
from filedrawer.exports.rendering import Files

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
