"""Output that appears whole or not at all, and never in place of an input."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from psa_ros.errors import UserError


def protect(inputs: Iterable[Path | None], outputs: Iterable[Path]) -> None:
    """Raise UserError if an output is an input, or a file of a bag folder, by any name."""
    present = [output for output in outputs if output.exists()]
    for source in inputs:
        if source is None or not source.exists():
            continue
        files = [source]
        if source.is_dir():
            patterns = ("metadata.yaml", "*.mcap", "*.db3", "*.zstd")
            files = [file for pattern in patterns for file in source.glob(pattern)]
        for output in present:
            if any(file.exists() and output.samefile(file) for file in files):
                raise UserError(f"{output}: the output would overwrite an input")


@contextmanager
def staged(directory: Path) -> Iterator[Path]:
    """Give a hidden folder whose content moves into ``directory`` if the block ends well."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        stage = Path(tempfile.mkdtemp(prefix=".partial-", dir=directory))
    except OSError as error:
        raise UserError(f"{directory}: cannot write there: {error.strerror}") from error
    try:
        yield stage
        for entry in sorted(stage.iterdir()):
            entry.replace(directory / entry.name)
    except OSError as error:
        name = error.filename2 or error.filename or directory
        raise UserError(f"{name}: {error.strerror or error}") from error
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    """Write one file, whole or not at all."""
    with staged(path.parent) as stage:
        (stage / path.name).write_text(text, encoding="utf-8")
