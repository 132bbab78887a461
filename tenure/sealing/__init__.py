"""Signs PDFs, and verifies them with no database and no network."""

import warnings

# pyHanko imports DSA, which Tenure never signs with.
warnings.filterwarnings("ignore", message="DSA is deprecated")
