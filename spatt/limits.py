"""How large is too large. Each limit is checked before the memory is taken."""

from spatt.errors import LimitError

LETTERS = 64
WORDS = 4**14  # in a table of them all
LONG_WORD = 32
LETTERS_FOR_LONG_WORDS = 300_000_000  # each takes 8 bytes, or 32 under --renewal or --presence
WORDS_WITH_MISMATCHES = 4**9  # each becomes a pattern of its own
DYADS = 4**12
TRANSITIONS = 4**13
PHASES = 64
DRIFT_DEGREE = 20
STATES = 4_000_000
# In a long list, a few huge automata would take ten times as long as all the rest. This is before the model is applied.
LONG_LIST = 100
STATES_IN_A_LONG_LIST = 60_000
STATES_IN_A_LIBRARY = 400_000  # a long list with matrices: measured to take nearly all of up to 16 columns
BYTES_PER_STATE = 128  # wider states lower the limit on their number
MATCH_LENGTH = 10_000
PATTERN_POSITIONS = 1_000_000
NESTING = 20
CLUSTER_WORDS = 256  # in one row of conditional
CLUSTER_PIECES = 600  # those words, and the ways in which they overlap
DISTRIBUTION_ROWS = 1_000_000
MATRIX_CELLS = 12_000**2
LASSO_VARIABLES = 5_000
SCORE_STATES = 20_000_000
SCORE_OPERATIONS = 5e11
TRACK_BINS = 50_000_000
SMALLEST_MEAN = 1e-250  # a bound: the moments are read from values 2^-100 times smaller, which must stay floats


def check_power(what: str, letters: int, length: int, limit: int, cure: str, copies: int = 1) -> None:
    """Refuse `copies` × `letters` ** `length` things of a kind if that is more than `limit`."""
    if length > limit.bit_length() or copies * letters**length > limit:
        times = f"{copies:,} × " if copies > 1 else ""
        raise LimitError(f"{times}{letters}^{length} {what} are more than the limit of {limit:,}; {cure}")


def too_rare() -> LimitError:
    return LimitError(f"its expected count is under the limit of {SMALLEST_MEAN}; test a part of it")
