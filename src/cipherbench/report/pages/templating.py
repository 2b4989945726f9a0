"""Fills the templates in `report/templates`. Every value is escaped, so it stays text."""

from functools import cache
from pathlib import Path

import jinja2

from cipherbench.claims import catalogue, verdicts
from cipherbench.files import printable
from cipherbench.parameters.security import SECURE_BITS
from cipherbench.records.ratios import LOG_Q_TOLERANCE, SECURITY_TOLERANCE
from cipherbench.report.pages import answers, claims
from cipherbench.tables import counted, microseconds

SIGNATURE = '<meta name="generator" content="cipherbench">'
"""Every page has it, which tells it from a user's file in the same folder."""


def _as_text(value: object) -> object:
    """Take out of a user's text what UTF-8 or HTML cannot hold."""
    return printable(value) if type(value) is str else value


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parents[1] / "templates"),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "counted": counted,
        "kind_of": claims.kind_of,
        "microseconds": microseconds,
    }
    environment.globals |= {
        "SIGNATURE": SIGNATURE,
        "PAPERS": catalogue.PAPERS,
        "SYSTEMS": catalogue.SYSTEMS,
        "VERDICTS": claims.VERDICTS,
        "OBSTACLES": claims.OBSTACLES,
        "RULE": {
            "tolerance": verdicts.TOLERANCE,
            "least_effect": verdicts.LEAST_EFFECT,
            "accuracy_points": verdicts.ACCURACY_POINTS,
            "secure_bits": SECURE_BITS,
            "security_tolerance": SECURITY_TOLERANCE,
            "log_q_tolerance": LOG_Q_TOLERANCE,
            "least_noise": answers.LEAST_NOISE,
        },
    }
    return environment


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(f"{template}.html").render(**values)
