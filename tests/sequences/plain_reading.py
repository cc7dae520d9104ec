"""The slow, obvious reading of FASTA, and what must hold of every stream of blocks."""

import re

from spatt.sequences.alphabet import parse_alphabet
from spatt.sequences.blocks import GAP, RECORD_END
from spatt.sequences.reading import read_blocks

DNA, PROTEIN = parse_alphabet("dna"), parse_alphabet("protein")
BLANK = rb"[ \t\v\f\x1a\xef\xbb\xbf\xc2\xa0\d]"


class Refused(Exception):
    """Its argument is the line."""


def plain_records(content, alphabet, mask_lower=False):
    """The name and the codes of each record."""
    records = []
    for number, line in enumerate(re.split(rb"\r\n|\r|\n", content), 1):
        sequence, header = re.match(rb"(?s)(.*?)(?:(?:^|(?<=%b))[;#].*|>(.*)|\Z)" % BLANK, line).groups()
        if re.search(rb"(?:^|%b)[<{@]" % BLANK, sequence):
            raise Refused(number)
        sequence = re.sub(rb"(?:^|%b),|%b" % (BLANK, BLANK), b"", sequence)
        if re.search(rb"[^!-~]", sequence) or (sequence and not records):
            raise Refused(number)
        if sequence:
            records[-1][1] += sequence
        if header is not None:
            records.append([re.match(rb"[\0- ]*([^\0- ]*)", header)[1].decode(errors="backslashreplace"), b""])
    return [
        (name, [GAP if mask_lower and 97 <= byte <= 122 else alphabet.codes[byte] for byte in text.removesuffix(b"*")])
        for name, text in records
    ]


def checked_stream(blocks, history, names=None, offset=0):
    """The codes of a stream without circles, once each block's lead, place and names are found to agree with them."""
    stream, record = [], 0
    for block in blocks:
        codes = block.codes.tolist()
        own = codes[block.lead :]
        assert own
        assert codes[: block.lead] == stream[max(0, len(stream) - history) :]
        assert (block.record, block.offset) == (record, offset)
        if names is not None:
            assert list(block.names) == names[record : record + own[:-1].count(RECORD_END) + 1]
        for code in own:
            record, offset = (record + 1, 0) if code == RECORD_END else (record, offset + 1)
        stream += own
    return stream


def spelled(blocks, alphabet=DNA):
    """A stream as text, with `-` for a gap and `/` for a record's end."""
    signs = {GAP: "-", RECORD_END: "/", **dict(enumerate(alphabet.letters))}
    return "".join(signs[code] for block in blocks for code in block.codes[block.lead :].tolist())


def read_file(folder, content, alphabet=DNA, **options):
    """The text of `spelled` and the names, for a small file of that content."""
    path = folder / "input.fa"
    path.write_bytes(content)
    blocks = list(read_blocks([path], alphabet, history=2, names=True, **options))
    names = {record: name for block in blocks for record, name in enumerate(block.names, block.record)}
    return spelled(blocks, alphabet), list(names.values())
