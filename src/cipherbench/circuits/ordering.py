"""Sorting and the minimum, as in "Faster homomorphic comparison operations for BGV and BFV".

An array is a batch: element i of every array lies in ciphertext i, and all other slots are zero.
"""

import math
from functools import cache
from itertools import combinations

from flint import fmpz_poly

from cipherbench.arguments import whole
from cipherbench.circuits.managed_comparison import ManagedComparator
from cipherbench.circuits.polynomials import Powers
from cipherbench.circuits.slots import Tracked
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext


@cache
def _is_rank(rank: int, count: int, modulus: int) -> list[int]:
    """Lagrange's polynomial, which is 1 at `rank` and 0 at the other ranks below `count`."""
    others = [k for k in range(count) if k != rank]
    f = math.prod((fmpz_poly([-k, 1]) for k in others), start=fmpz_poly([1]))
    scale = pow(math.prod(rank - k for k in others), -1, modulus)
    return [int(c) * scale % modulus for c in f.coeffs()]


def _ranks(comparator: ManagedComparator, x: Tracked) -> Tracked:
    """The Hamming weight of each row of the comparison matrix. Of equals, the earlier is lower."""
    m, e, count = comparator.manager, comparator.manager.evaluator, x.ciphertext.batch
    if count > (p := e.parameters.plain_prime):
        raise BadInput(f"{count} integers: their ranks need p of at least {count}, and not {p}")
    elements, pairs = m.split(x, count), list(combinations(range(count), 2))
    earlier, later = (m.stack([elements[i] for i in side]) for side in zip(*pairs, strict=True))
    less = comparator.less_than(later, earlier)
    swapped = dict(zip(pairs, e.split(e.settle(less.ciphertext), len(pairs)), strict=True))
    weights = []
    for i in range(count):
        row = {pair: 1 if pair[0] == i else -1 for pair in pairs if i in pair}
        weights.append(e.linear_combination([swapped[k] for k in row], list(row.values()), i))
    return m.spread(Tracked(e.stack(weights), less.kinds[[0] * count]), _slots(comparator))


def _slots(comparator: ManagedComparator) -> int:
    return comparator.layout.integer_slots


def lowest(comparator: ManagedComparator, x: Tracked, wanted: int) -> Ciphertext:
    """So many of each array's lowest elements, in order, by the comparison matrix."""
    comparator.manager.check(x)
    e, count = comparator.manager.evaluator, x.ciphertext.batch
    wanted = whole("wanted", wanted, 1, count)
    if count == 1:
        return x.ciphertext
    polynomials = [_is_rank(rank, count, e.parameters.plain_modulus) for rank in range(wanted)]
    ranks = Powers(e, _ranks(comparator, x).ciphertext)
    choices = [c for c in ranks.combinations(polynomials) if not isinstance(c, int)]
    elements = e.split(e.align([x.ciphertext, choices[0]])[0], count)
    return e.stack([e.sum_of_products(e.split(choice, count), elements) for choice in choices])


def sort(comparator: ManagedComparator, x: Tracked) -> Ciphertext:
    comparator.manager.check(x)
    return lowest(comparator, x, x.ciphertext.batch)


def minimum(comparator: ManagedComparator, x: Tracked, stages: int) -> Ciphertext:
    """Each tournament stage halves the elements, and so quarters the matrix, for its own depth."""
    m = comparator.manager
    m.check(x)
    for _ in range(min(whole("stages", stages, 0), (x.ciphertext.batch - 1).bit_length())):
        elements, pairs = m.split(x, x.ciphertext.batch), x.ciphertext.batch // 2
        a, b = m.stack(elements[:pairs]), m.stack(elements[pairs : 2 * pairs])
        less = m.spread(comparator.less_than(a, b), _slots(comparator))
        winners = m.add(b, m.multiply(less, m.subtract(a, b)))
        x = m.stack([*m.split(winners, pairs), *elements[2 * pairs :]])
    return lowest(comparator, x, 1)
