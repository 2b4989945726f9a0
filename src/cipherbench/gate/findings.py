"""What a gate found, as a terminal table, Markdown, JUnit XML and an exit code."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from xml.etree import ElementTree

from cipherbench.tables import Table


class GateVerdict(StrEnum):
    """From worst to best."""

    WRONG = "wrong result"
    REGRESSION = "regression"
    FAILED = "not measured"
    INCONCLUSIVE = "inconclusive"
    PASS = "pass"
    MISSING = "missing"
    """The base has nothing to compare it with."""
    LEFT_OUT = "left out"
    """This machine runs it on neither side."""


_EXIT_CODES = {
    GateVerdict.WRONG: 3,
    GateVerdict.REGRESSION: 1,
    GateVerdict.FAILED: 4,
    GateVerdict.INCONCLUSIVE: 4,
}


@dataclass(frozen=True)
class GateFinding:
    cell: str
    measure: str
    verdict: GateVerdict
    note: str = ""
    base: str = ""
    head: str = ""
    loss: str = ""
    margin: str = ""


def _printable(text: str) -> str:
    """A crashed program's last words may hold characters that XML or a terminal cannot."""
    return "".join(character if character.isprintable() else " " for character in text)


@dataclass(frozen=True)
class Report:
    facts: dict[str, str]
    findings: list[GateFinding]
    allow_inconclusive: bool = False

    def _code(self, verdict: GateVerdict) -> int:
        excused = self.allow_inconclusive and verdict == GateVerdict.INCONCLUSIVE
        return 0 if excused else _EXIT_CODES.get(verdict, 0)

    @property
    def verdict(self) -> GateVerdict:
        return min((finding.verdict for finding in self.findings), key=list(GateVerdict).index)

    @property
    def exit_code(self) -> int:
        return self._code(self.verdict)

    @property
    def summary(self) -> str:
        tally = Counter(finding.verdict for finding in self.findings)
        counts = ", ".join(f"{v}: {tally[v]}" for v in GateVerdict if tally[v])
        return f"Gate: {self.verdict} ({counts})"

    def _tables(self) -> list[Table]:
        facts = Table(["Run", ""])
        for fact in self.facts.items():
            facts.add(*map(_printable, fact))
        rows = [
            [f.cell, f.measure, f.base, f.head, f.loss, f.margin, f.verdict, f.note]
            for f in self.findings
        ]
        names = ["Cell", "Check", "Base", "Head", "Loss", "Margin", "Verdict", "Note"]
        used = [i for i in range(len(names)) if any(row[i] for row in rows)]
        findings = Table([names[i] for i in used])
        for row in rows:
            findings.add(*(_printable(row[i]) for i in used))
        return [facts, findings]

    def text(self) -> str:
        return "\n".join([*(table.text() for table in self._tables()), self.summary])

    def markdown(self) -> str:
        return "\n".join([f"### {self.summary}\n", *(table.markdown() for table in self._tables())])

    def junit(self) -> bytes:
        root = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(root, "testsuite", name="cipherbench gate")
        properties = ElementTree.SubElement(suite, "properties")
        for name, value in self.facts.items():
            ElementTree.SubElement(properties, "property", name=name, value=_printable(value))
        for f in self.findings:
            names = {"classname": _printable(f.cell), "name": _printable(f.measure)}
            case = ElementTree.SubElement(suite, "testcase", names)
            parts = {"base": f.base, "head": f.head, "loss": f.loss, "margin": f.margin}
            details = [f.verdict, *(f"{k} {v}" for k, v in parts.items() if v), f.note]
            message = _printable("; ".join(filter(None, details)))
            if f.verdict == GateVerdict.PASS:
                ElementTree.SubElement(case, "system-out").text = message
            else:
                tag = {0: "skipped", 1: "failure"}.get(self._code(f.verdict), "error")
                ElementTree.SubElement(case, tag, message=message)
        totals = {"failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
        for name, path in (totals | {"tests": "testcase"}).items():
            suite.set(name, str(len(suite.findall(path))))
        ElementTree.indent(root)
        return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
