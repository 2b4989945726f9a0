"""On what machines a platform's records were taken, when, and how many of them are stale."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC
from typing import NamedTuple

from cipherbench.exhibits.base import Results
from cipherbench.records import Platform, Record, hosts_of


class Commit(NamedTuple):
    name: str
    days: list[str]
    records: int
    stale: int


@dataclass(frozen=True)
class Provenance:
    hosts: list[str]
    days: list[str]
    """Those on which any record was taken, in order."""
    commits: list[Commit]
    """The one with the latest record comes first."""
    records: int
    stale: Counter[str]
    """The number of stale records for each reason."""
    failed: int


def _days(records: list[Record]) -> list[str]:
    return sorted({f"{record.provenance.time.astimezone(UTC):%F}" for record in records})


def _described(host: Platform) -> str:
    driver = f" (driver {host.driver})" if host.driver else ""
    card = f"{host.gpu}{driver}" if host.gpu else "No GPU"
    return f"{card}; {host.processor}, {host.threads} threads"


def provenance(results: Results) -> Provenance:
    records = sorted(results.records.values(), key=lambda r: (r.provenance.time, str(r.cell)))
    by_commit = defaultdict(list)
    for record in reversed(records):
        by_commit[record.provenance.commit].append(record)
    hosts = Counter(map(_described, hosts_of(records)))
    return Provenance(
        hosts=[host for host, _ in hosts.most_common()],
        days=_days(records),
        commits=[
            Commit(name, _days(own), len(own), sum(r.cell in results.stale for r in own))
            for name, own in by_commit.items()
        ],
        records=len(records),
        stale=Counter(sorted(results.stale.values())),
        failed=sum(not record.ok for record in records),
    )
