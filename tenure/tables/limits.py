"""The most that Tenure will read. Ten million rows of fifty columns fit within all of these."""

MAX_FILE_BYTES = 16 * 2**30
MAX_UNPACKED_BYTES = 32 * 2**30
# Real tables shrink some tenfold. This stops a small file that unpacks to gigabytes before they are written.
MAX_COMPRESSION = 200
ALWAYS_UNPACKED_BYTES = 128 * 2**20
MAX_PARTS = 10_000
# JSON that is not one row to a line is held in memory whole, at about ten times its size.
MAX_JSON_BYTES = 128 * 2**20
# A sheet is held in memory whole, unlike the other formats.
MAX_WORKBOOK_UNPACKED_BYTES = 2**30
MAX_SHEET_CELLS = 30_000_000
MAX_WORKBOOK_TEXTS = 5_000_000
# A Parquet file is read one whole column at a time.
MAX_COLUMN_BYTES = 2 * 2**30
MAX_COLUMNS = 2_000
MAX_ROWS = 100_000_000
MAX_LINE_BYTES = 4 * 2**20
# Telling one encoding from another takes the whole file in memory. A larger file must be UTF-8.
MAX_GUESSED_ENCODING_BYTES = 64 * 2**20

# Outside these years, a time is a stand-in for "unknown" or a slip of the hand.
FIRST_YEAR = 1950
LAST_YEAR = 2099
MAX_PERIODS = 10_000


def size_in_words(size: int) -> str:
    return f"{size / 2**30:.3g} GB" if size >= 2**30 else f"{size / 2**20:.3g} MB"
