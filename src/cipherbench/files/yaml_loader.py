"""PyYAML's safe loader, with plain scalars read as their writers mean them and aliases bounded.

PyYAML follows YAML 1.1, where `010` is 8, `1:30` is 90 and `no` is false wherever it stands.
"""

import re
from typing import Any

import yaml

MAX_EXPANDED = 1 << 18
"""The characters that a document may have once each alias is replaced by what it names."""
_TAG = "tag:yaml.org,2002:"
# A number with an exponent and no point stays text, as a variant's options hold no floats.
# A model's field that takes a float parses that text.
_PLAIN_SCALARS = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "switch": "yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF",
    "int": "[-+]?([0-9]+(_[0-9]+)*|0x[0-9a-fA-F_]+|0o[0-7_]+|0b[01_]+)",
    "float": r"[-+]?([0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?"
    r"|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "merge": "<<",
}


class Switch(str):
    """An unquoted yes, no, on or off. It is text, unless its key takes true or false."""


def _refusal(problem: str, node: yaml.Node) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(None, None, problem, node.start_mark)


def _check(node: yaml.Node, sizes: dict[yaml.Node, int | None]) -> int:
    """Return a node's expanded size, and refuse repeated keys and aliases that run away.

    `sizes` has the nodes seen so far, with None for those that contain this one.
    """
    if isinstance(node, yaml.ScalarNode):
        return 1 + len(node.value)
    if node in sizes:
        if (known := sizes[node]) is None:
            raise _refusal("an alias names a value that contains it", node)
        return known
    sizes[node], children = None, node.value
    if isinstance(node, yaml.MappingNode):
        names = set()
        is_list = node.flow_style and all(value.value == "" for _, value in node.value)
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in names:
                hint = "; a list takes square brackets" if is_list else ""
                raise _refusal(f"{key.value} is given twice{hint}", key)
            names.add(key.value)
        children = [part for pair in node.value for part in pair]
    sizes[node] = size = 1 + sum(_check(child, sizes) for child in children)
    if size > MAX_EXPANDED:
        raise _refusal(f"its aliases expand past the limit of {MAX_EXPANDED:,} characters", node)
    return size


class Loader(yaml.SafeLoader):
    """Raises MarkedYAMLError for a repeated key, and for aliases past MAX_EXPANDED."""

    yaml_implicit_resolvers = {
        None: [(_TAG + name, re.compile(f"({form})$")) for name, form in _PLAIN_SCALARS.items()]
    }

    def construct_document(self, node: yaml.Node) -> Any:
        _check(node, {})
        return super().construct_document(node)


def _integer(loader: Loader, node: yaml.ScalarNode) -> int:
    text = loader.construct_scalar(node).replace("_", "")
    return int(text, 10 if text.lstrip("+-").isdecimal() else 0)


Loader.add_constructor(_TAG + "int", _integer)
Loader.add_constructor(_TAG + "switch", lambda loader, node: Switch(node.value))
