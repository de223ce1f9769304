"""The most that one import takes."""

MEGABYTE = 1_000_000
MAX_BYTES = 600 * MEGABYTE  # of all files together, once unpacked
MAX_FILES = 2000
MAX_CELLS = 100_000_000  # rows times the widest row
MAX_WORKBOOK_CELLS = 15_000_000
MAX_WORKBOOK_MEMORY = 1800 * MEGABYTE
MAX_COLUMNS = 16_384
MAX_STATIONS = 50_000
MAX_PARAMETERS = 5000  # distinct pairs of name and unit
MAX_CELL_LENGTH = 32_767  # characters, as in Excel
MAX_CODE_LENGTH = 100
MAX_UNIT_LENGTH = 40
MAX_LEAD_DAYS = 400  # of an input forecast, from today

# Not a limit on the input: the results that are in memory at a time. The rest wait in temporary files.
PART_SIZE = 100_000
