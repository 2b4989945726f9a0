"""The claims about the applications' speedups, as the paper ran them and against our best."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from cipherbench.claims.catalogue import claim
from cipherbench.claims.verdicts import AgainstBest, Finding
from cipherbench.exhibits.base import Results, against_best, measured
from cipherbench.exhibits.boostcom.applications.cells import (
    FULL,
    GPU_ONLY,
    HE_BOOSTER,
    HELIB,
    HETEROGENEOUS,
    MANAGED,
    NAMES,
    ON_OUR_ENGINE,
    Series,
    each,
    rivals,
)
from cipherbench.exhibits.boostcom.cells import ON_OUR_ENGINE_REMARK
from cipherbench.exhibits.boostcom.means import Speedups, finding, speedups, under_conditions
from cipherbench.records import Cell
from cipherbench.records.ratios import share_host
from cipherbench.tables import figures, quantity

BEST, MARGIN = "boostcom-claim-02", "boostcom-claim-04"
_THINGS = "applications"
_SCOPE = f"On all {len(NAMES)} {_THINGS}"


class _Subject(NamedTuple):
    """The series that a claim is about, and the words for it in a reason."""

    series: Series
    name: str
    added: str = ""
    """Its changes to the circuits, which HETEROGENEOUS lacks."""


_COMPLETE = _Subject(FULL, "cuhelib", "packing with non-blocking comparison")
_RIVAL = _Subject(HE_BOOSTER, "cuhelib with HE-Booster's options")
_SUBJECTS = {
    "thesis-claim-34": _Subject(HETEROGENEOUS, "cuhelib without the slot manager"),
    "thesis-claim-35": _Subject(MANAGED, "cuhelib", "packing ciphertexts"),
    "boostcom-claim-01": _COMPLETE,
    BEST: _COMPLETE,
    "boostcom-claim-03": _RIVAL,
    "boostcom-claim-05": _Subject(GPU_ONLY, "cuhelib on one host thread"),
}


def over_helib(results: Results, series: Series) -> Speedups:
    return speedups(results, each(HELIB), each(series))


def _speedup(results: Results, id_: str) -> Finding | str:
    subject = _SUBJECTS[id_]
    found = over_helib(results, subject.series).as_claimed()
    if not found.mean:
        return found.what_is_lacking(subject.name, _THINGS)
    value, backing, verb = found.mean, found, "is"
    if id_ == BEST:
        name = max(found.fair, key=found.fair.__getitem__)
        value, backing, verb = found.fair[name], found.only([name]), f"does best on {name}, and is"
    result = (
        f"{_SCOPE}, {subject.name} {verb} {quantity(value, 'x')} as fast as HElib,"
        f" against {claim(id_).as_published} published."
    )
    ends = (end(found.fair, key=found.fair.__getitem__) for end in (min, max))
    spread = "The speedups range from {} to {}.".format(
        *(f"{quantity(found.fair[name], 'x')} on {name}" for name in ends)
    )
    bare, split = over_helib(results, HETEROGENEOUS).as_claimed().only(backing.fair), ""
    steps = (measured(results, [HETEROGENEOUS(n), subject.series(n)]) for n in bare.fair)
    is_sure = all(share_host(*step) for step in steps)
    if subject.added and bare.mean:
        split = (
            f"The GPU and host threads give {quantity(bare.mean, 'x')}, which {subject.added}"
            f" multiplies by {figures(value / bare.mean)}"
            f"{'' if is_sure else ', though that factor may include a change of host'}."
        )
    cells = [*found.cells, *(bare.cells if split else ())]
    whole = finding(results, value, cells, result, spread, split)
    whole = under_conditions(whole, found.sides(results))
    return replace(whole, key_point=split if split and is_sure else spread)


def _margin(results: Results) -> Finding | str:
    full, rival = (over_helib(results, series).as_claimed() for series in (FULL, HE_BOOSTER))
    ours, theirs = full.mean, rival.mean
    if not theirs:
        return rival.what_is_lacking(_RIVAL.name, _THINGS)
    if not ours:
        return full.what_is_lacking(_COMPLETE.name, _THINGS)
    margin = 100 * (ours / theirs - 1)
    text = (
        f"{_SCOPE}, cuhelib is {quantity(ours, 'x')} as fast as HElib, and"
        f" {quantity(theirs, 'x')} with HE-Booster's options. So BoostCom is"
        f" {quantity(abs(margin), '%')} {'ahead' if margin >= 0 else 'behind'}, against a published"
        f" lead of {claim(MARGIN).as_published}. As in the paper, only BoostCom packs ciphertexts."
    )
    whole = finding(results, margin, [*full.cells, *rival.cells], text)
    return under_conditions(whole, [*full.sides(results), *rival.sides(results)])


def _against_best(results: Results, series: Series, names: Iterable[str]) -> AgainstBest | None:
    cells = [series(name) for name in names]
    others = {c: [r for r in rivals(c.workload) if r.variant != c.variant] for c in cells}
    return against_best(results, others, remark=ON_OUR_ENGINE_REMARK)


def _second_answer(results: Results, id_: str) -> AgainstBest | None:
    series = ON_OUR_ENGINE[_SUBJECTS[id_].series]
    if id_ != BEST:
        return _against_best(results, series, NAMES)
    answers = [_against_best(results, series, [name]) for name in NAMES]
    return max(filter(None, answers), key=lambda answer: answer.value) if all(answers) else None


def cells_behind(ids: Iterable[str], name: str) -> list[Cell]:
    """List the cells of one application that these claims' reasons and second answers need."""
    on_engine = (ON_OUR_ENGINE[_SUBJECTS[id_].series](name) for id_ in ids if id_ != MARGIN)
    return [HETEROGENEOUS(name), *on_engine, *rivals(name)]


def findings(results: Results, ids: Iterable[str]) -> dict[str, Finding | str]:
    return {id_: _margin(results) if id_ == MARGIN else _speedup(results, id_) for id_ in ids}


def second_answers(results: Results, ids: Iterable[str]) -> dict[str, AgainstBest | None]:
    return {id_: _second_answer(results, id_) for id_ in ids if id_ != MARGIN}
