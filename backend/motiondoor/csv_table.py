"""Reading and writing CSV files in the dialects that spreadsheet applications export."""

import csv
import difflib
import io
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from motiondoor.atomic_write import read_text, write_atomically
from motiondoor.errors import FormatError

MAX_TABLE_BYTES = 100_000_000
SECONDS_UNITS = ("s", "sec", "secs", "seconds")
_SEPARATORS = ",;\t|"
_MAX_HEADER_SEARCH_ROWS = 20
# Spreadsheets write booleans in the user's language.
_BOOLEAN_WORDS = dict.fromkeys(
    "yes y true 1 1.0 x on wahr vrai verdadero verdadeiro vero waar".split(), True
)
_BOOLEAN_WORDS |= dict.fromkeys(
    ["", *"no n false 0 0.0 off falsch faux falso onwaar".split()], False
)
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")  # spreadsheets evaluate these as formulas
_ANNOTATION_PATTERN = re.compile(r"[(\[]([^()\[\]]*)[)\]]")  # the unit in "Speed (m/s)"
_TYPO_SIMILARITY = 0.85
_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Column:
    """Headers are matched regardless of case, spaces and punctuation."""

    name: str
    aliases: tuple[str, ...] = ()
    units: tuple[str, ...] = ()  # spellings of its unit; if empty, any annotation is accepted


@dataclass(frozen=True)
class _Record:
    line: int  # the first line; a quoted cell may span several
    cells: list[str]
    text: str


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by lower-case column name, trimmed
    has_extra_cells: bool

    def get_text(self, column: str) -> str:
        """Return the cell, or an empty string if the table has no such column."""
        if self.has_extra_cells:
            raise FormatError("The row has more cells than the header; quote text with commas.")
        return self.cells.get(column, "")

    def parse_boolean(self, column: str) -> bool:
        """Return False for an empty cell."""
        text = self.get_text(column).lower()
        if text not in _BOOLEAN_WORDS:
            raise FormatError(f"{column} must be yes or no, got {text!r}.")
        return _BOOLEAN_WORDS[text]

    def parse_float(self, column: str) -> float | None:
        """Return None for an empty cell. A decimal comma is accepted."""
        text = self.get_text(column)
        if not text:
            return None
        if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", text):
            raise FormatError(f"{column} must be a decimal number, got {text!r}.")
        return float(text.replace(",", "."))

    def parse_integer(self, column: str) -> int | None:
        """Return None for an empty cell."""
        text = self.get_text(column)
        integer_match = re.fullmatch(r"\+?(\d{1,30})([.,]0{1,2})?", text)
        if text and not integer_match:
            raise FormatError(f"{column} must be a non-negative integer, got {text!r}.")
        return int(integer_match[1]) if integer_match else None


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[Column] | None = None
) -> list[Row]:
    """Return the non-empty rows after the first row that names every `required` column.

    If `optional` is given, any other column is logged as ignored, or rejected if it is a typo.
    """
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise FormatError("it is larger than 100 MB")
        header, data_records = _parse_table(read_text(path), required)
        column_names = _resolve_columns(header, [*map(Column, required), *(optional or ())])
        if optional is not None:
            known_names = [*required, *(column.name for column in optional)]
            _report_unknown_columns(path, header, column_names, known_names)
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}.") from error
    except (FormatError, UnicodeError, csv.Error) as error:
        raise FormatError(f"Cannot read {path}: {error}.") from error
    rows = []
    for record in data_records:
        # With one column there is nothing to separate, so a comma is part of the text.
        cells = [", ".join(filter(None, record.cells))] if len(column_names) == 1 else record.cells
        if any(cells) and cells != header:
            cells_by_column = dict(zip(column_names, cells, strict=False))
            rows.append(Row(record.line, cells_by_column, any(cells[len(column_names) :])))
    return rows


def _parse_table(text: str, required: Sequence[str]) -> tuple[list[str], list[_Record]]:
    """Return the header and the body, for the separator that gives the most columns."""
    records_by_separator = {
        separator: records
        for separator in _SEPARATORS
        if (records := _parse_records(text, separator, required))
    }
    if not records_by_separator:
        raise FormatError(f"it needs a header row with {' and '.join(map(repr, required))}")
    separator = max(
        records_by_separator, key=lambda candidate: len(records_by_separator[candidate][0].cells)
    )
    records = records_by_separator[separator]
    if records[-1].cells:  # the appended empty line has become part of a cell
        raise FormatError(f"a quotation mark on line {records[-1].line} is never closed")
    for record in records:
        if "\n" in record.text[:-1]:
            _check_quotes(record, separator)
    return records[0].cells, records[1:]


def _check_quotes(record: _Record, separator: str) -> None:
    """A stray quote merges lines up to the next quote, which then does not end its cell."""
    lines = io.StringIO(record.text)
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise FormatError(
            f"a quotation mark on line {record.line} is never closed ({error})"
        ) from error


def _normalize_header(title: str) -> str:
    return re.sub(r"[\W_]+", "", title.casefold())


def _strip_annotation(title: str) -> str:
    return _normalize_header(_ANNOTATION_PATTERN.sub("", title))


def _resolve_columns(header: list[str], columns: Sequence[Column]) -> list[str]:
    """Return each header cell's column name. An exact name takes precedence over an alias."""
    column_names = [re.sub(r"[ -]+", "_", title.lower()) for title in header]
    exact_names = set(column_names)
    column_by_alias = {
        _normalize_header(alias): column
        for column in columns
        for alias in (column.name, *column.aliases)
    }
    for index, title in enumerate(header):
        matched_column = column_by_alias.get(_normalize_header(title))
        units = [] if matched_column else _ANNOTATION_PATTERN.findall(title.lower())
        column = matched_column or column_by_alias.get(_strip_annotation(title))
        if column is None or column.name in exact_names:
            continue
        if column.units and not {unit.strip() for unit in units} <= {*column.units, "optional"}:
            raise FormatError(f"the unit of column {title!r} must be {column.units[0]}")
        column_names[index] = column.name
    if duplicate_names := [name for name in column_names if name and column_names.count(name) > 1]:
        raise FormatError(f"it has two columns named {duplicate_names[0]!r}")
    return column_names


def _report_unknown_columns(
    path: Path, header: list[str], names: list[str], known_names: list[str]
) -> None:
    unknown_titles = [
        title for title, name in zip(header, names, strict=True) if name not in ("", *known_names)
    ]
    missing_names = [name for name in known_names if name not in names]
    for title in unknown_titles:
        if close_matches := difflib.get_close_matches(
            _strip_annotation(title), missing_names, 1, _TYPO_SIMILARITY
        ):
            raise FormatError(
                f"column {title!r} is unknown; the closest name is {close_matches[0]!r}"
            )
    if unknown_titles:
        _logger.warning(
            "Ignoring the columns %s of %s; the supported ones are %s.",
            *(", ".join(map(repr, unknown_titles)), path, ", ".join(known_names)),
        )


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Write `rows` atomically as UTF-8 with a BOM, escaping cells that look like formulas."""
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        csv.writer(file).writerows([columns, *(_escape_cells(columns, row) for row in rows)])


def _escape_cells(columns: Sequence[str], row: Mapping[str, object]) -> list[str]:
    cell_texts = (str(row.get(column, "")) for column in columns)
    return ["'" * text.startswith(_FORMULA_PREFIXES) + text for text in cell_texts]


def _unescape_cell(cell: str) -> str:
    return cell.strip()[cell.startswith("'") and cell[1:].startswith(_FORMULA_PREFIXES) :]


def _parse_records(text: str, separator: str, required: Sequence[str]) -> list[_Record]:
    """Return the header, the records after it and one appended empty line; [] without a header."""
    lines = io.StringIO(f"{text}\n\n").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    required_titles = set(map(_normalize_header, required))
    records, start_line = list[_Record](), 0
    for cells in reader:
        if records or required_titles <= set(map(_strip_annotation, cells)):
            source_text = "".join(lines[start_line : reader.line_num])
            records.append(_Record(start_line + 1, [*map(_unescape_cell, cells)], source_text))
        elif reader.line_num > _MAX_HEADER_SEARCH_ROWS:
            break
        start_line = reader.line_num
    return records
