"""The gate makes its records with the code that `run` uses."""

import pytest

from cipherbench.gate.declaration import Declaration, Timed, make_plan
from cipherbench.gate.revisions import Revision
from cipherbench.gate.sampling import Pairing
from cipherbench.measure.protocol import Exchange


def test_helr_is_timed_by_iteration_and_has_its_further_checks(cli, monkeypatch):
    cell = Timed(workload="helr", params="toy-boot", variant="cpu", options={"iterations": 2})
    responses, respond = [], Exchange.response
    monkeypatch.setattr(
        Exchange, "response", lambda *a: responses.append(respond(*a)) or responses[-1]
    )
    here = Revision("here", "")
    (series,) = Pairing(make_plan(Declaration(cells=[cell]), None), here, here, 1).series.values()
    series.add_pair(True, 600, is_busy=False)
    (record,) = series.records["base"]
    assert record.samples_s == pytest.approx([s / 2 for s in responses[0].samples_s], rel=1e-4)
    assert record.accuracy and record.check.checked_calls > len(record.samples_s)
