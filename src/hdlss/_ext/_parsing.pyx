"""Parses the short decimals of which most tables consist."""

from libc.math cimport NAN
from libc.stdint cimport uint64_t

# A double holds any 15 digits, and powers of ten up to 22, exactly. Their quotient is
# then rounded once, as a correct parser's is (Clinger 1990).
cdef enum:
    MOST_DIGITS = 15

cdef double[16] POWERS
POWERS[:] = [10.0 ** k for k in range(16)]


def short_numbers(
    const unsigned char[::1] text not None, int joint, double[::1] out not None
):
    """``out[:] = [float(cell) for cell in text.split(joint)]``, with NaN for "" and NA.

    It returns False if there is any other cell than digits with a point and a minus, or
    if the cells are not as many as ``out`` has.
    """
    cdef Py_ssize_t at = 0, cell = 0, first, point, n_digits, size = text.shape[0]
    cdef uint64_t digits
    cdef bint is_negative
    cdef double value
    with nogil:
        while cell < out.shape[0] and at <= size:
            is_negative = at < size and text[at] == c"-"
            at += is_negative
            first, point, digits = at, -1, 0
            while at < size:
                if c"0" <= text[at] <= c"9":
                    digits = 10 * digits + (text[at] - c"0")
                elif text[at] == c"." and point < 0:
                    point = at
                else:
                    break
                at += 1
            n_digits = at - first - (point >= 0)
            if 0 < n_digits <= MOST_DIGITS:
                value = <double>digits
                if point >= 0:
                    value /= POWERS[at - point - 1]
                out[cell] = -value if is_negative else value
            elif at > first or is_negative:
                break
            else:
                out[cell] = NAN
                if at + 1 < size and text[at] == c"N" and text[at + 1] == c"A":
                    at += 2
            if at < size and text[at] != joint:
                break
            at += 1
            cell += 1
    return cell == out.shape[0] and at == size + 1
