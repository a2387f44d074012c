"""The interface before `layout`. It goes once nothing imports it."""

from collections.abc import Iterator

from . import changes
from .importer import Importer, import_source
from .layout import spec_files, spec_text
from .source import Source


def spec_texts(
    importer: Importer, editor_schema: str, per_file: int = 250
) -> Iterator[tuple[int, str]]:
    imported = import_source(Source(importer.definitions), importer.options)
    importer.skipped += imported.skipped
    importer.unreviewed = imported.review
    for key, words in ("closed", changes.CLOSED), ("default", changes.BAD_DEFAULT):
        importer.changed[key] = imported.changes.get(words, [])
    for file in spec_files(imported, per_file):
        yield len(file.tools), spec_text(imported, file, editor_schema)
