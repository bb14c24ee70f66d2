"""A file as people save it in, a typed table out.

bytes (source) → cells (delimited, workbook, records; header) → the table's own cells (layout)
→ typed columns (columns; numbers, dates, labels) → Table (table).
"""

from biasvar.data.reading.columns import ColumnReading
from biasvar.data.reading.table import Table, read, read_table

__all__ = ["ColumnReading", "Table", "read", "read_table"]
