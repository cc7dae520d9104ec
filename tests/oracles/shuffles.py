"""The law of a count among all sequences with given counts of (m+1)-letter words, by following every one of them."""

from collections import Counter, defaultdict


def shuffle_law(records, words, order, phases=1, circular=False, counted_phase=None):
    """{count: number of sequences}. Prefixes with the same words left and the same last letters are followed together.

    Several records keep their first letters and share their words; each may end wherever one of them does.
    """
    length = len(next(iter(words)))
    records = [record + record[:order] if circular else record for record in records if len(record) >= order]
    edges = Counter(
        (at % phases, record[at - order : at + 1]) for record in records for at in range(order, len(record))
    )
    if not circular:
        edges += Counter((len(record) % phases, record[len(record) - order :] + "$") for record in records)
    exits = defaultdict(list)
    for index, (phase, edge) in enumerate(edges):
        exits[phase, edge[:-1]].append((index, edge[-1]))
    starts = [record[:order] for record in records]
    # The record in hand, the phase, the last letters, the first letters (of a circle), and the edges left.
    states = {(0, order % phases, starts[0], starts[0] if circular else "", tuple(edges.values())): 1}
    bits = 3 * edges.total() + 1  # a law is one integer, with so many bits for each count
    for _ in range(edges.total()):
        onward = defaultdict(int)
        for (record, phase, last, first, left), law in states.items():
            for index, letter in exits[phase, last[len(last) - order :]] if record < len(records) else ():
                if not left[index]:
                    continue
                fewer, text = (*left[:index], left[index] - 1, *left[index + 1 :]), last + letter
                if letter == "$":
                    state = record + 1, order % phases, "".join(starts[record + 1 : record + 2]), "", fewer
                else:
                    opening = (first + letter)[: length - 1] if circular else ""
                    state = record, (phase + 1) % phases, text[max(0, len(text) - length + 1) :], opening, fewer
                onward[state] += law << bits if text in words and counted_phase in (None, phase) else law
        states = onward
    whole = 0
    for (_, _, last, first, _), law in states.items():
        seam = last + first[order:]
        whole += law << bits * sum(
            seam[at : at + length] in words and counted_phase in (None, (order + at + length - 1 - len(last)) % phases)
            for at in range(len(seam))
        )
    return +Counter({count: (whole >> bits * count) % (1 << bits) for count in range(edges.total() + 1)})
