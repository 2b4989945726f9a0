import time

import pytest
import yaml

from cipherbench import BadInput, home, load_parameters
from cipherbench.files import read_yaml, validate
from cipherbench.variants import Option, Program


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "in.yaml").write_bytes(text.encode("latin-1"))
        return tmp_path / "in.yaml"

    return write


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("010", 10),
        ("-08", -8),
        ("0x10", 16),
        ("0o17", 15),
        ("65_537", 65537),
        ("1:30", "1:30"),
        ("1:30.5", "1:30.5"),
        ("no", "no"),
        ("On", "On"),
        ("2024-01-02", "2024-01-02"),
        ("=", "="),
        ("1e-3", "1e-3"),
        ("1.5e-3", 0.0015),
        ("-.5", -0.5),
        ("True", True),
        ("", None),
        ("7  # caf\xe9", 7),
    ],
)
def test_a_scalar_is_what_it_looks_like(written, text, wanted):
    assert read_yaml(written(f"key: {text}\n")) == {"key": wanted}


def test_a_leading_zero_is_not_octal(written):
    assert load_parameters(written("scheme: ckks\nlog_n: 12\nlevels: 010\n")).top == 10


@pytest.mark.parametrize("levels", ["1:30", "on"])
def test_what_is_no_number_is_no_count(written, levels):
    with pytest.raises(BadInput, match=f"levels = '{levels}'"):
        load_parameters(written(f"scheme: ckks\nlog_n: 12\nlevels: {levels}\n"))


def test_yes_and_no_are_true_and_false_only_for_a_key_that_takes_those(written):
    program = validate(Program, read_yaml(written("{command: [run, no], pauses: yes}")), "")
    assert (program.command, program.pauses) == (["run", "no"], True)


def test_our_own_files_mean_the_same_to_any_reader():
    paths = [*home.data().glob("params/**/*.yaml"), *home.data().glob("impls/*/variant.yaml")]
    paths = [path for path in paths if "$" not in path.read_text()]  # Those are templates.
    assert len(paths) > 50
    assert [p for p in paths if read_yaml(p) != yaml.safe_load(p.read_text())] == []


def test_anchors_and_merge_keys(written):
    text = "a: &a {x: 1, y: 2}\nb: {deep: &b {<<: *a, y: 3}}\nc: {<<: *b, z: *a}\n"
    found = read_yaml(written(text))
    assert found["b"]["deep"] == {"x": 1, "y": 3}
    assert found["c"] == {"x": 1, "y": 3, "z": {"x": 1, "y": 2}}


@pytest.mark.parametrize("form", ["[{}]", "{{<<: [{}]}}"])
def test_aliases_that_multiply_are_refused_at_once(written, form):
    lines = (f"a{i + 1}: &a{i + 1} " + form.format(f"*a{i}," * 9) for i in range(12))
    path, start = written("a0: &a0 {x: 1}\n" + "\n".join(lines)), time.process_time()
    with pytest.raises(BadInput, match=r"in\.yaml, line \d+: .*aliases expand past the limit"):
        load_parameters(path)
    assert time.process_time() - start < 1


@pytest.mark.parametrize(
    "text",
    ["a: &a [*a]", "a: !!bool maybe", "a: !!timestamp x", "a: !!int x", "a: !!map [1]", "[" * 9000],
    ids=range(6),
)
def test_a_malformed_document_is_bad_input(written, text):
    with pytest.raises(BadInput, match=r"in\.yaml.*not valid YAML"):
        read_yaml(written(text))


@pytest.mark.parametrize(
    ("keys", "default", "on"),
    [
        ("default: no", False, True),
        ("default: false", False, True),
        ("default: 'no'", "no", "on"),
        ("default: off, choices: [on, off]", "off", "on"),
    ],
)
def test_an_option_is_a_switch_unless_it_describes_texts(written, keys, default, on):
    option = validate(Option, read_yaml(written(f"{{help: h, {keys}}}")), "")
    assert (option.default, option.parse("x", "on")) == (default, on)
