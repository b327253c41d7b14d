"""Which JSON numbers survive being read as a float."""

import math
from decimal import Decimal
from typing import Any

EXACT_INTEGERS = 2**53  # From here on, a float skips some integers.
DECIMAL_DIGITS = 15  # A float keeps any decimal number of this many digits.


def is_exact(number: Any, digits: int = 16) -> bool:
    """Whether a float is surely the number that was written, and not a neighbour of it."""
    if type(number) is not float or not math.isfinite(number) or abs(number) >= EXACT_INTEGERS:
        return False
    if digits >= 16 and number.is_integer():
        return True
    written = repr(number)
    return len(written) <= digits or len(Decimal(written).normalize().as_tuple().digits) <= digits
