"""Excel workbooks, which are read as the CSV that their sheet would be saved as."""

import csv
import io
import warnings
from typing import IO

_EDGE_SHEETS = ("edges", "links", "follows", "friends")
_MOST_ROWS, _MOST_COLUMNS = 1 << 20, 256
_EXACT = 1e15  # Excel keeps 15 digits.


def workbook_text(file: IO[bytes]) -> bytes:
    """Return the sheet named for edges, or else the first that holds anything. Row k is line k."""
    import openpyxl

    text = io.StringIO()
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            for sheet in sorted(sheets, key=lambda sheet: sheet.title.strip().lower() not in _EDGE_SHEETS):
                sheet.reset_dimensions()
                text = io.StringIO()
                rows = sheet.iter_rows(max_row=_MOST_ROWS, values_only=True)
                csv.writer(text).writerows([_spelled(cell) for cell in row[:_MOST_COLUMNS]] for row in rows)
                if text.getvalue().strip(',"\r\n'):
                    break
    except Exception as error:  # openpyxl has no error class of its own.
        raise ValueError(error) from None
    return text.getvalue().encode()


def _spelled(cell: object) -> object:
    if isinstance(cell, int | float) and abs(cell) >= _EXACT and float(f"{cell:.15g}") == cell:
        return f"{cell:.14E}"
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
