"""Write and read the Parquet datasets of a run's folder."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

from transforms import files
from transforms.errors import UserError
from transforms.output.format_1 import with_new_columns
from transforms.output.schemas import FORMAT_VERSION

_VERSION_KEY = b"topictide.format_version"
# Nearly every value differs, so a dictionary or statistics would only cost time.
_VARIED_COLUMNS = {"id", "text", "raw", "score", "link"}


def part_path(folder: str, dataset: str, name: str) -> str:
    return files.join(folder, dataset, f"part-{name}.parquet")


def write_part(folder: str, dataset: str, name: str, table: pa.Table) -> None:
    """Add a file to a dataset. Writing a name again replaces it, so a retry is harmless."""
    repetitive = [column for column in table.column_names if column not in _VARIED_COLUMNS]
    with files.creating(part_path(folder, dataset, name)) as file:
        pq.write_table(
            table.replace_schema_metadata({_VERSION_KEY: str(FORMAT_VERSION)}),
            file,
            compression="zstd",
            compression_level=-3,  # about as small as Snappy, in two thirds of the time
            use_dictionary=repetitive,
            write_statistics=repetitive,
        )


def complete_datasets(folder: str, schemas: Mapping[str, pa.Schema]) -> None:
    """Give each dataset that got no rows a file with its columns, so that it still opens."""
    for dataset, schema in schemas.items():
        if not part_paths(folder, dataset):
            write_part(folder, dataset, "empty", schema.empty_table())


def part_paths(folder: str, dataset: str) -> list[str]:
    names = files.names_below(files.join(folder, dataset))
    return [files.join(folder, dataset, name) for name in names if name.startswith("part-")]


def read_parts(
    folder: str, dataset: str, columns: Sequence[str] | None = None
) -> Iterator[pa.Table]:
    """Each file of a dataset in turn, for work that need not hold it all."""
    for path in part_paths(folder, dataset):
        with suppress(FileNotFoundError):  # a live run has removed it since it was listed
            yield read_part(path, columns)


def read_part(path: str, columns: Sequence[str] | None = None) -> pa.Table:
    """One file of a dataset, with today's columns whatever its format."""
    with files.open_for_arrow(path, whole=True) as file:
        parquet = pq.ParquetFile(file)
        if not _is_of_format_1(parquet):
            return parquet.read(columns)
        table = with_new_columns(parquet.read(), posixpath.basename(posixpath.dirname(path)))
    return (
        table if columns is None else table.select([c for c in columns if c in table.column_names])
    )


def upgrade_parts(folder: str, dataset: str) -> None:
    """Rewrite the files of format 1, so that other readers too can take them with new ones."""
    for path in part_paths(folder, dataset):
        with files.open_for_arrow(path) as file:
            is_old = _is_of_format_1(pq.ParquetFile(file))
        if is_old:
            name = posixpath.basename(path).removeprefix("part-").removesuffix(".parquet")
            write_part(folder, dataset, name, read_part(path))


def _is_of_format_1(parquet: pq.ParquetFile) -> bool:
    return (parquet.metadata.metadata or {}).get(_VERSION_KEY) == b"1"


def read_dataset(folder: str, dataset: str, columns: Sequence[str] | None = None) -> pa.Table:
    parts = list(read_parts(folder, dataset, columns))
    if not parts:
        raise UserError(f"{folder} has no {dataset}/ yet. Give the folder of a finished run.")
    return pa.concat_tables(parts)
