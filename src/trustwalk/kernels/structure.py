"""Building, searching and renumbering CSR graphs."""

import numpy as np

from trustwalk.kernels.chains import Array
from trustwalk.kernels.compiling import kernel
from trustwalk.kernels.walks import scramble

OUT, IN = 1, 2  # Which ways a pair was listed, seen from the row's node.


@kernel
def join_pairs(sources: Array, targets: Array, indptr: Array, indices: Array, ways: Array, scratch: Array) -> int:
    """Fill a symmetric CSR with sorted rows, no loops and no repeats, and return the number of loops.

    `ways` gets `OUT`, `IN` or both for each entry. `indptr` starts as zeros; `indices`, `ways` and
    `scratch` have room for two entries per pair.
    """
    nodes, loops = len(indptr) - 1, 0
    for pair in range(len(sources)):
        source, target = np.uint32(sources[pair]), np.uint32(targets[pair])
        loops += source == target
        indptr[source + 1] += source != target
        indptr[target + 1] += source != target
    free = np.empty(nodes, np.int64)
    for node in range(nodes):
        free[node] = indptr[node]
        indptr[node + 1] += indptr[node]
    for pair in range(len(sources)):
        source, target = np.uint32(sources[pair]), np.uint32(targets[pair])
        if source != target:
            scratch[np.uint64(free[source])] = 2 * target
            scratch[np.uint64(free[target])] = 2 * source + 1
            free[source] += 1
            free[target] += 1
    # Transposing visits nodes in order, which sorts every row.
    for node in range(nodes):
        free[node] = indptr[node]
    entries = indices.view(np.uint32)
    for node in range(nodes):
        for edge in range(indptr[node], indptr[node + 1]):
            entry = scratch[np.uint64(edge)]
            other = np.uint32(entry >> 1)
            entries[np.uint64(free[other])] = 2 * node + (entry & 1)
            free[other] += 1
    size = 0
    for node in range(nodes):
        start, previous, way = indptr[node], np.int64(-1), 0
        indptr[node] = size
        for edge in range(start, free[node]):
            entry = entries[np.uint64(edge)]
            neighbour = np.int64(entry >> 1)
            fresh = neighbour != previous
            way = (0 if fresh else way) | (OUT if entry & 1 else IN)
            size += fresh
            indices[np.uint64(size - 1)], ways[np.uint64(size - 1)], previous = neighbour, way, neighbour
    indptr[nodes] = size
    return loops


@kernel
def search(indptr: Array, indices: Array, order: Array, bounds: Array, two_sided: Array) -> int:
    """Search breadth first, and return the number of components.

    Component c is `order[bounds[c]:bounds[c + 1]]`, and `two_sided[c]` says whether it is bipartite.
    """
    side = np.zeros(len(order), np.uint8)
    count, head, tail = 0, 0, 0
    for root in range(len(order)):
        if side[root]:
            continue
        bounds[count], order[tail], side[root] = tail, root, 1
        tail += 1
        clash = False
        while head < tail:
            node = order[head]
            head += 1
            here = side[node]
            for edge in range(indptr[node], indptr[node + 1]):
                other = np.uint32(indices[np.uint64(edge)])
                clash |= side[other] == here
                if side[other] == 0:
                    side[other], order[tail] = 3 - here, other
                    tail += 1
        two_sided[count] = not clash
        count += 1
    bounds[count] = tail
    return count


@kernel
def renumber(indptr: Array, indices: Array, order: Array, names: Array, renamed: Array) -> None:
    """Fill `renamed` with the rows in `order`, each neighbour replaced by its entry in `names`."""
    size = np.uint64(0)
    for node in order:
        for edge in range(indptr[node], indptr[node + 1]):
            renamed[size] = names[np.uint32(indices[np.uint64(edge)])]
            size += np.uint64(1)


@kernel
def number_dense(values: Array, present: Array, nodes: Array) -> None:
    """Set `nodes` to the rank of each value among the distinct ones. `present` ends non-zero at those."""
    for item in range(len(values)):
        present[values[item]] = 1
    count = 0
    for value in range(len(present)):
        count += present[value]
        present[value] *= count
    for item in range(len(values)):
        nodes[item] = present[values[item]] - 1


@kernel
def has_dressed_number(text: Array, separator: int) -> bool:
    """Say whether a cell starts like `007`, `0x7`, `+7` or `-0`, which would lose its spelling as a number."""
    found = False
    for at in range(1, len(text) - 1):
        before, here, after = text[at - 1], text[at], text[at + 1]
        starts = (before <= 34) | (before == separator)  # A line end, blank or quote.
        zero = (here == 48) & (after >= 48) & (after != separator)
        found |= starts & (zero | (here == 43) | ((here == 45) & (after == 48)))
    return found


@kernel
def is_symmetric(indptr: Array, indices: Array) -> bool:
    """Say whether rows rise, stay in range and have no loops, and whether each entry has its mirror, by a hash."""
    balance, sound = np.uint64(0), True
    for row in range(len(indptr) - 1):
        previous = np.int64(-1)
        for edge in range(indptr[row], indptr[row + 1]):
            other = np.int64(indices[np.uint64(edge)])
            sound &= bool(previous < other) & (other != row)
            mark, previous = scramble(np.uint64(np.minimum(row, other) << 32 | np.maximum(row, other))), other
            balance += mark * np.uint64(1 - 2 * (other < row))
        sound &= bool(previous < len(indptr) - 1)
    return bool(sound and balance == 0)
