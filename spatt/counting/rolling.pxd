# The number of the word, or dyad, that ends at a letter. Only a .pxd can be inlined into other kernels.
# A dyad has `left` letters before its gap and `right` after it; a word has none on the left.


cdef inline unsigned long long first_word(
    const unsigned char *codes, Py_ssize_t at, int letters, Py_ssize_t span, Py_ssize_t left, Py_ssize_t right
) noexcept nogil:
    cdef unsigned long long word = 0
    cdef Py_ssize_t index
    for index in range(left + right):
        word = word * letters + codes[at - span + 1 + index + (0 if index < left else span - left - right)]
    return word


cdef inline unsigned long long next_word(
    unsigned long long word,
    const unsigned char *codes,
    Py_ssize_t at,
    int letters,
    Py_ssize_t span,
    Py_ssize_t left,
    Py_ssize_t right,
    unsigned long long right_words,
    unsigned long long all_words,
) noexcept nogil:
    """From the `word` that ends a letter before. The last two are letters^right and letters^(left + right), modulo 2^64."""
    cdef unsigned long long change = codes[at] - codes[at - span] * all_words
    if left:
        change += (codes[at - span + left] - codes[at - right]) * right_words
    return word * letters + change
