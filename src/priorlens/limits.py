"""Input size limits. docs/inputs.md lists them for users."""

MAX_SPEC_BYTES = 2_000_000
MAX_SPEC_DEPTH = 20
MAX_SPEC_VALUES = 200_000  # counted with every alias expanded
MAX_ANALYSES = 1_000
MAX_UNPACKED_BYTES = 2_000_000_000  # one table, or one record
MAX_WORKBOOK_BYTES = 500_000_000  # decompressed; a workbook is loaded into memory
MAX_WORKBOOK_CELLS = 20_000_000
MAX_GENE_SET_BYTES = 100_000_000
MAX_GENE_SETS = 1_000_000  # lines of a GMT file
MAX_LINE_BYTES = 4_000_000
MAX_COLUMNS = 200_000
MAX_TABLE_CELLS = 200_000_000
MAX_TABLE_ROWS = 30_000_000
MAX_VCF_ROWS = 10_000_000  # records times selected samples
MAX_ASSAYS = 12  # the false-claim rate sums over 2**assays outcomes
MAX_MIXTURE_PARTS = 50
MAX_PARAMETERS = 5_000
MAX_DETAILED_ROWS = 500
MAX_RECORD_FILES = 20_000
MAX_MAGNITUDE = 1e100  # its square, and the square of its inverse, fit in a double
MAX_COUNT = 1e12
