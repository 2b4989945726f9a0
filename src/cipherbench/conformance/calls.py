"""Every form in which the engine may call each of Backend's kernels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from cipherbench._engine import Distribution, Operator
from cipherbench.parameters import Parameters
from cipherbench.parameters.chain import extension_primes
from cipherbench.parameters.klss import decompose
from cipherbench.parameters.model import Basis

_MAX_TERMS, _MAX_PRODUCTS = 8, 4


@dataclass(frozen=True, eq=False)
class Operand:
    """Polynomials among a call's arguments. The first is the result."""

    name: str
    basis: Basis
    count: int


class Planned(NamedTuple):
    """An argument that each backend takes from its own planner."""

    kind: str
    basis: Basis
    target: Basis | None = None
    members: tuple[str, ...] = ()
    """The path to the part of it that is meant."""
    special: Basis | None = None
    """For the plans that are told which special primes they have."""


class Call(NamedTuple):
    form: str
    arguments: tuple[Any, ...]


Calls = Callable[[Parameters, int], Iterator[Call]]


def _on(basis: Basis, **counts: int) -> list[Operand]:
    return [Operand(name, basis, count) for name, count in counts.items()]


def _key(p: Parameters) -> Operand:
    return Operand("key", tuple(range(len(p.primes))), 2 * len(p.digits))


def _digits(p: Parameters, level: int) -> int:
    return sum(not set(digit).isdisjoint(p.bases[level]) for digit in p.digits)


def _unary(p: Parameters, level: int) -> Iterator[Call]:
    out, x = _on(p.bases[level], out=3, x=3)
    yield Call("", (out, x))
    yield Call("in place", (x, x))


def _lift(p: Parameters, level: int) -> Iterator[Call]:
    integers = np.random.default_rng(level).integers(-(2**62), 2**62, (2, p.limb_size))
    integers[0, :6] = [0, 1, -1, 2**63 - 1, -(2**63), -p.primes[0]]
    yield Call("", (*_on(p.bases[level], out=2), integers))


def _encode(p: Parameters, level: int) -> Iterator[Call]:
    if p.is_power_of_two:
        slots = np.random.default_rng(level).uniform(-1, 1, (2, p.degree)).view(complex)
        for bits in (40, 140):
            yield Call(f"at scale 2^{bits}", (*_on(p.bases[level], out=2), slots, 2.0**bits))


def _sample(p: Parameters, level: int) -> Iterator[Call]:
    for distribution in Distribution:
        yield Call(distribution.name, (*_on(p.bases[level], out=2), distribution, 2**32 - 1))


def _combine(p: Parameters, level: int) -> Iterator[Call]:
    out, a, b = _on(p.bases[level], out=4, a=4, b=4)
    for op in Operator:
        yield Call(op.name, (op, out, a, b))
        yield Call(f"{op.name}, with out = a", (op, a, a, b))
        yield Call(f"{op.name}, with out = b", (op, b, a, b))
        for count in (1, 2):
            yield Call(f"{op.name}, with a shorter b", (op, out, a, *_on(b.basis, b=count)))


def _affine(p: Parameters, level: int) -> Iterator[Call]:
    out, x = _on(p.bases[level], out=2, x=2)
    largest, thirds = ([(p.primes[i] - 1) // part for i in x.basis] for part in (1, 3))
    yield Call("times q - 1, plus (q - 1) / 3", (out, x, largest, thirds))
    yield Call("times (q - 1) / 3, in place", (x, x, thirds, []))
    yield Call("times 0, plus q - 1", (out, x, [0] * len(largest), largest))


def _galois_elements(p: Parameters) -> tuple[int, int]:
    return 25, p.order - 1


def _automorphism(p: Parameters, level: int) -> Iterator[Call]:
    for galois in _galois_elements(p):
        yield Call(f"galois = {galois}", (*_on(p.bases[level], out=2, x=2), galois))


def _convert(p: Parameters, level: int) -> Iterator[Call]:
    for source, target in ((p.bases[level], p.special), (p.special, p.bases[level])):
        operands = *_on(target, out=2), *_on(source, prepared=2)
        form = f"from {len(source)} limbs to {len(target)}"
        yield Call(form, (*operands, Planned("extension", source, target)))


def _add_plain(p: Parameters, level: int) -> Iterator[Call]:
    for form, count in (("a plaintext each", 2), ("one plaintext", 1)):
        yield Call(form, (*_on(p.bases[level], out=4, ciphertexts=4, plain=count),))


def _terms(name: str, basis: Basis, count: int, terms: int) -> list[Operand]:
    return [Operand(f"{name}[{k}]", basis, count) for k in range(terms)]


def _weighted_sum(p: Parameters, level: int) -> Iterator[Call]:
    (out,), xs = _on(p.bases[level], out=2), _terms("xs", p.bases[level], 2, _MAX_TERMS)
    yield Call("weights of -1", (out, xs, [-1] * len(xs)))
    yield Call("with out = xs[0]", (xs[0], xs[:4], [1, 2**60, 0, -(2**60)]))


def _multiply_accumulate(p: Parameters, level: int) -> Iterator[Call]:
    basis = p.bases[level] + p.special
    for terms, rows, first in ((_MAX_TERMS, 1, False), (2, 2, True)):
        operands = _terms("xs", basis, 2, terms), _terms("plains", basis, rows, terms)
        form = f"{terms} terms and {rows} rows, first = {str(first).lower()}"
        yield Call(form, (*_on(basis, out=2 * rows), *operands, first))


def _tensor(p: Parameters, level: int) -> Iterator[Call]:
    out, a, b = _on(p.bases[level], out=6, a=4, b=4)
    yield Call("", (out, a, b))
    yield Call("a square", (out, a, a))


def _tensor_sum(p: Parameters, level: int) -> Iterator[Call]:
    basis = p.bases[level]
    for products, terms in ((_MAX_PRODUCTS, 0), (1, _MAX_TERMS)):
        a, b = (_terms(name, basis, 4, products) for name in "ab")
        weighted = _terms("xs", basis, 4, terms), [2**60, -(2**60)] * (terms // 2)
        yield Call(f"{products} products and {terms} terms", (*_on(basis, out=6), a, b, *weighted))


def _scale_and_round(p: Parameters, level: int) -> Iterator[Call]:
    if extension := tuple(range(len(p.primes), len(p.primes) + len(extension_primes(p)))):
        operands = *_on(p.bases[level], x=3), *_on(extension, extended=3)
        yield Call("", (*operands, Planned("product", p.bases[level])))


def _scaled_tensor(p: Parameters, level: int) -> Iterator[Call]:
    for form, arguments in _tensor(p, level) if p.scheme == "bfv" else ():
        yield Call(form, (*arguments, Planned("product", p.bases[level])))


def _convolve(p: Parameters, level: int) -> Iterator[Call]:
    basis, generator = p.bases[level], np.random.default_rng(level)
    more = [(70, 60), (7, 28)] if level == p.top and p.scheme == "bfv" else []
    for taps, bits in [(3, 60), *more]:
        windows = generator.integers(-1, 3, (3, taps), np.int32)
        weights = generator.choice([0, 1, -1, 7, 2**bits, -(2**bits)], (2, 2, taps))
        shifts = generator.integers(0, [p.primes[i] for i in basis], (2, 2, len(basis)), np.uint64)
        windows[2], shifts[1, 1] = -1, 0
        yield Call(f"{taps} taps", (*_on(basis, out=12, x=6), windows, weights, shifts))


def _switch(p: Parameters, level: int, lower: int = 0) -> Planned:
    return Planned("key_switch", p.bases[level], p.bases[level - lower])


class _Hoisting(NamedTuple):
    """The shapes under one plan of a hoisted rotation."""

    form: str
    plan: Planned
    extended: Basis
    digits: int
    key: Operand


def _hoistings(p: Parameters, level: int, raises_digits: bool = False) -> Iterator[_Hoisting]:
    """The usual plan, and at level 1 those of lean bootstrapping, if the ring has room for them."""
    basis, digits, some = p.bases[level], _digits(p, level), p.special[:1]
    yield _Hoisting("", _switch(p, level), basis + p.special, digits, _key(p))
    if p.scheme != "ckks" or level != 1 or len(p.special) < 2:
        return
    trimmed = Planned("hoisting", basis, basis, special=some)
    yield _Hoisting("with fewer special primes", trimmed, basis + some, digits, _key(p))
    if not raises_digits:
        raised = Planned("one_digit", basis + some, basis, special=some)
        yield _Hoisting("with one digit", raised, basis + some, 1, replace(_key(p), count=2))


def _form(hoisting: _Hoisting, subject: str, first: bool) -> str:
    return ", ".join(filter(None, [subject, f"first = {str(first).lower()}", hoisting.form]))


def _mod_up(p: Parameters, level: int) -> Iterator[Call]:
    for h in _hoistings(p, level, raises_digits=True):
        out = Operand("out", h.extended, 2 * h.digits)
        yield Call(h.form, (out, *_on(p.bases[level], x=2), h.plan))


def _inner_product(p: Parameters, level: int) -> Iterator[Call]:
    for h in _hoistings(p, level):
        yield Call(h.form, (*_on(h.extended, out=4, digits=2 * h.digits), h.key, h.plan))


def _rotated_product(p: Parameters, level: int) -> Iterator[Call]:
    for h in _hoistings(p, level):
        operands = _on(h.extended, out=4, digits=2 * h.digits, body=2)
        for galois, first in zip(_galois_elements(p), (True, False), strict=True):
            form = _form(h, f"galois = {galois}", first)
            yield Call(form, (*operands, galois, h.key, h.plan, first))


def _rotated_sums(p: Parameters, level: int) -> Iterator[Call]:
    for h in _hoistings(p, level):
        operands = _on(h.extended, digits=2 * h.digits, lifted=4)
        # After a raise, the term that does not rotate has a key too.
        still = (p.order + 1, h.key) if h.plan.kind == "one_digit" else (1, None)
        rotations = [still, *((galois, h.key) for galois in _galois_elements(p))]
        shapes = [(4, False), (1, True)]
        if level == 1:  # A backend may take the rows in groups.
            shapes.append((6, False))
        for rows, first in shapes:
            plains = _terms("plains", h.extended, rows, 3)
            terms = [[*rotation, plain] for rotation, plain in zip(rotations, plains, strict=True)]
            arguments = *_on(h.extended, out=4 * rows), *operands, terms
            yield Call(_form(h, f"{rows} rows", first), (*arguments, h.plan, first))


def _key_product(p: Parameters, level: int) -> Iterator[Call]:
    operands = *_on(p.bases[level] + p.special, out=4), *_on(p.bases[level], x=2)
    yield Call("", (*operands, _key(p), _switch(p, level)))


def _giant_step(p: Parameters, level: int) -> Iterator[Call]:
    for h in _hoistings(p, level, raises_digits=True):
        out, body = _on(h.extended, out=4, body=2)
        operands = out, *_on(p.bases[level], x=2), body
        for galois, first in zip(_galois_elements(p), (True, False), strict=True):
            form = _form(h, f"galois = {galois}", first)
            yield Call(form, (*operands, galois, h.key, h.plan, first))


def _divide(p: Parameters, level: int) -> Iterator[Call]:
    routes = {"by the special primes": (p.bases[level] + p.special, p.bases[level])}
    if level > 0:
        routes["down a level"] = p.bases[level], p.bases[level - 1]
    for form, (source, target) in routes.items():
        yield Call(
            form, (*_on(target, out=2), *_on(source, x=2), Planned("division", source, target))
        )


def _switched(p: Parameters, level: int, **counts: int) -> Iterator[Call]:
    for lower, form in enumerate(("", "down a level")[: level + 1]):
        operands = *_on(p.bases[level - lower], out=4), *_on(p.bases[level], **counts)
        yield Call(form, (*operands, _key(p), _switch(p, level, lower)))


def _switch_key(p: Parameters, level: int) -> Iterator[Call]:
    yield next(_switched(p, level, x=4))._replace(form="two parts")
    for form, arguments in _switched(p, level, x=6):
        yield Call(f"three parts {form}".strip(), arguments)


def _scaled_multiply(p: Parameters, level: int) -> Iterator[Call]:
    return _switched(p, level, a=4, b=4) if p.scheme == "bfv" else iter(())


def _rotate(p: Parameters, level: int) -> Iterator[Call]:
    for galois in _galois_elements(p):
        operands = _on(p.bases[level], out=4, x=4)
        yield Call(f"galois = {galois}", (*operands, galois, _key(p), _switch(p, level)))


def _klss(p: Parameters, level: int) -> tuple[Basis, list[Basis]]:
    """The auxiliary primes, and each key digit's primes at this level."""
    auxiliary, key_digits = decompose(p)
    extended = p.bases[level] + p.special
    present = [tuple(i for i in digit if i in extended) for digit in key_digits]
    return tuple(range(len(p.primes), len(p.primes) + len(auxiliary))), present


def _recover(p: Parameters, level: int) -> Iterator[Call]:
    auxiliary, key_digits = _klss(p, level)
    plan = _switch(p, level)._replace(members=("klss", "first_recovery"))
    yield Call("", (*_on(key_digits[0], out=2), *_on(auxiliary, x=2), plan))


def _key_matrix(p: Parameters, level: int) -> Iterator[Call]:
    auxiliary, key_digits = _klss(p, level)
    out, digits = 2 * 3 * sum(map(bool, key_digits)), 3 * _digits(p, level)
    operands = _on(auxiliary, out=out, digits=digits, key=2 * len(p.digits) * len(key_digits))
    yield Call("", (*operands, _switch(p, level)._replace(members=("klss",))))


class Kernel(NamedTuple):
    calls: Calls
    primitive: bool = False
    """Its result may be any view; a composite's is a whole allocation."""
    evaluations: bool = False
    """Its result is in evaluation form, where positions that are not units mean nothing."""
    klss: bool = False
    """It takes the rings with a KLSS recipe, which no other does."""
    spends_operand: bool = False
    special: bool = False
    """It takes only rings with special primes."""


KERNELS = {
    "copy": Kernel(_unary, primitive=True),
    "lift": Kernel(_lift, primitive=True),
    "sample": Kernel(_sample, primitive=True),
    "combine": Kernel(_combine, primitive=True),
    "affine": Kernel(_affine, primitive=True),
    "forward": Kernel(_unary, primitive=True, evaluations=True),
    "inverse": Kernel(_unary, primitive=True),
    "automorphism": Kernel(_automorphism, primitive=True, evaluations=True),
    "convert": Kernel(_convert, primitive=True, special=True),
    "add_plain": Kernel(_add_plain, evaluations=True),
    "weighted_sum": Kernel(_weighted_sum, evaluations=True),
    "multiply_accumulate": Kernel(_multiply_accumulate, evaluations=True),
    "tensor": Kernel(_tensor, evaluations=True),
    "encode": Kernel(_encode),
    "tensor_sum": Kernel(_tensor_sum, evaluations=True),
    "mod_up": Kernel(_mod_up, evaluations=True),
    "inner_product": Kernel(_inner_product, evaluations=True),
    "rotated_product": Kernel(_rotated_product, evaluations=True),
    "rotated_sums": Kernel(_rotated_sums, evaluations=True),
    "key_product": Kernel(_key_product, evaluations=True),
    "giant_step": Kernel(_giant_step, evaluations=True, special=True),
    "divide": Kernel(_divide, evaluations=True, special=True),
    "switch_key": Kernel(_switch_key, evaluations=True, special=True),
    "multiply": Kernel(
        lambda p, level: _switched(p, level, a=4, b=4), evaluations=True, special=True
    ),
    "rotate": Kernel(_rotate, evaluations=True, special=True),
    "extend": Kernel(_convert, primitive=True, special=True),
    "recover": Kernel(_recover, primitive=True, klss=True, spends_operand=True),
    "divide_coefficients": Kernel(_divide, special=True),
    "key_matrix": Kernel(_key_matrix, klss=True),
    "scale_and_round": Kernel(_scale_and_round, spends_operand=True),
    "scaled_tensor": Kernel(_scaled_tensor, evaluations=True),
    "scaled_multiply": Kernel(_scaled_multiply, evaluations=True),
    "repartition": Kernel(_unary, primitive=True),
    "convolve": Kernel(_convolve, evaluations=True),
}
"""Each comes after those that its default body calls, so the first to differ is the cause."""
