"""Bounds on input, far above real use. Past them a file is refused before it can fill the memory."""

ROW_CHARACTERS = 10_000_000  # a line, a CSV row over several lines, or an item of a JSON array
NESTING_DEPTH = 50
COLUMNS = 16_384  # as in Excel
SHEET_ROWS = 1_048_576
CELL_CHARACTERS = 32_767  # in Excel, which counts an emoji as two
UNPACKED_BYTES = 200_000_000  # of an xlsx or zip file
PIPED_BYTES = 4_000_000_000
HEADER_ROWS = 50  # how far down a table's header may be

ROW_TOO_LONG = f"the row is longer than the limit of {ROW_CHARACTERS // 1_000_000} MB"
