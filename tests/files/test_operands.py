import pytest

from cipherbench import BadInput
from cipherbench.workloads import operands
from cipherbench.workloads.base import Domain, Residues
from cipherbench.workloads.operands import read_operands

INTEGERS = Domain(4, int, 0, 65536)
REALS = Domain(4, float, -100, 100)
WIDE = Domain(1, float, -1e12, 1e12)
WORDS = Domain(1, int, 0, 2**64 - 1)
RESIDUES = Residues(1, int, 0, 65536)


def read(tmp_path, content, domain=INTEGERS, names="ab"):
    path = tmp_path / "in.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_operands(path, list(names), domain)


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1,2\n3,4\n",
        "a;b\r\n1;2\r\n3;4",
        "A\tB\r1\t2\r3\t4\r",
        "\ufeffb , a\n2, 1\n\n,\n4 ,3\n\n",
        'My operands, 2024\n\n"a"|"b"|"note"\n"1"|"2"|"x, y"\n3.0|4e0\n',
        "sep=;\nid;a;b;\n9;1;2;\n8;3;4;\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    inputs, count = read(tmp_path, text)
    assert (inputs["a"].tolist(), inputs["b"].tolist(), count) == (
        [[1, 3, 0, 0]],
        [[2, 4, 0, 0]],
        2,
    )


def test_long_input_is_split_over_ciphertexts(tmp_path):
    inputs, count = read(tmp_path, "a\n" + "0.5\n" * 5, REALS, "a")
    assert (inputs["a"].tolist(), count) == ([[0.5] * 4, [0.5, 0, 0, 0]], 5)


@pytest.mark.parametrize(
    ("content", "domain", "message"),
    [
        (
            "a,b\n1,2\n\n3,65537\n",
            INTEGERS,
            r"row 2 \(line 4\): b = '65537': must be from 0 to 65536",
        ),
        ("a,b\n-1,2\n", INTEGERS, "row 1 .*a = '-1'"),
        ("a,b\n1.5,2\n", INTEGERS, "whole number"),
        ("a,b\n1\n", INTEGERS, "b = '': must be a number"),
        ("a,b\nnan,2\n", REALS, "a = 'nan': must be from"),
        ("a,b\n1e999999,2\n", REALS, "must be from"),
        ("a;b\n0,5,1;2\n", REALS, "a = '0,5,1': must be a number"),
        ("a,b\n0,5,2\n", REALS, "has 3 fields, but the header 2"),
        ("a,x\n1,2\n", REALS, "no header row has the columns a and b"),
        ("a,b,A\n1,2,3\n", REALS, "two columns named a"),
        ("a,b\n", REALS, "no rows"),
        ("a,b\n1,2\n".encode("utf-16"), REALS, "save the file as UTF-8"),
        ("a,b\n" + "1,2\n" * 4097, REALS, "row 4097 .*limit of 1024 ciphertexts"),
    ],
    ids=range(13),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, domain, message):
    with pytest.raises(BadInput, match=f"in.csv.*{message}"):
        read(tmp_path, content, domain)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(100 * operands.MAX_BYTES)
    with pytest.raises(BadInput, match="limit of 64 MiB"):
        read_operands(tmp_path / "huge.csv", ["a"], REALS)


@pytest.mark.parametrize(
    ("content", "domain", "wanted"),
    [
        ("a;b\n1,5;2\n\u22120,25;4\n", WIDE, [1.5, -0.25]),
        ('a,b\n"1,5",2\n', WIDE, [1.5]),
        ("a\n1,5\n2,125\n", WIDE, [1.5, 2.125]),
        ("a,b\n1.000,2\n12.000,3\n", WIDE, [1, 12]),
        ("a\tb\n1.000\t2.000\n", WIDE, [1]),
        ("a\n1.125\n2\n", WIDE, [1.125, 2]),
        ("a;b\n1.125;2\n0.5;3\n", WIDE, [1.125, 0.5]),
        ("a;b\n12.000;2\n1.234,5;3\n", WIDE, [12000, 1234.5]),
        ('a,b\n"1,234",2\n"1,234,567",3\n', WORDS, [1234, 1234567]),
        ("a;b\n1 234;2\n1'234'567;3\n12\u202f000;4\n", WORDS, [1234, 1234567, 12000]),
        ("a\n1e3\n2.5e6\n1e18\n1e+05\n1.50E+02\n", WORDS, [1000, 2500000, 10**18, 10**5, 150]),
        ("a\n18446744073709551615\n1.8446744073709551615E+19\n", WORDS, [2**64 - 1] * 2),
        ("# a,b\n1.200000000000000000e+01,2\n", WORDS, [12]),
        ("# a,b\na,b\n1,2\n", WORDS, [1]),
        ("a,b\n1.84467E+11,2\n", WIDE, [184467e6]),
        ("a,b\n-3,2\n-65536,2\n", RESIDUES, [65534, 1]),
        (b"a,b,note\n1,2,caf\xe9\n", WIDE, [1]),
        ('a,b,note\n1,2,"two\nlines, 5"" wide"\n3,4,5" wide\n', WIDE, [1, 3]),
        ('a,"a long\nnote"\n1,x\n', WIDE, [1]),
        ('"Big" data\n"a" , "b"\n"1" , "2" \n', WIDE, [1]),
    ],
)
def test_numbers_are_read_as_their_writers_mean_them(tmp_path, content, domain, wanted):
    inputs, _ = read(tmp_path, content, domain, "a")
    assert inputs["a"].ravel().tolist() == wanted


@pytest.mark.parametrize(
    ("content", "domain", "message"),
    [
        ("a;b\n2;2\n12.000;3\n", WORDS, r"line 3\): a = '12.000': is ambiguous.*12000 or 12$"),
        ("a,b\n12.000,3\n", WORDS, "is ambiguous"),
        ("a;b\n1.234;3\n", WIDE, "is ambiguous.*write 1234 or 1.2340$"),
        ("a\tb\n12.000\t500\n", WIDE, "is ambiguous"),
        ('a,b\n"1,234",0.5\n', WIDE, "a = '1,234': is ambiguous"),
        ("a;b\n1,5;2.5\n1,234;1\n", WIDE, "a = '1,234': is ambiguous"),
        ("a,b\n1.84467E+19,1\n", WORDS, r"line 2\): a = '1.84467E\+19': a spreadsheet .* rounded"),
        ("a;b\n1,23457E+15;1\n", WORDS, "has rounded it"),
        ("a,b\n1E+15,1\n", WORDS, "has rounded it"),
        ("a,b\n1.23457e+06,1\n", WORDS, "has rounded it"),
        ("a,b\n9007199254740996.0,1\n", WORDS, "has rounded it"),
        ("a,b\n-65537,1\n", RESIDUES, "must be from -65536 to 65536"),
        ("a,b\n1e" + "9" * 30 + ",1\n", WIDE, "must be a number"),
        (b"a,b\n1\xa0234,2\n", WIDE, "a = '1\ufffd234': must be a number"),
        ('a,b,note\n1,2,"5 inch\n3,4,x\n5,6,y\n', WIDE, "line 2: not valid CSV"),
        ('a,b,note\n1,2,"5 inch\n3,4,"6 inch\n', WIDE, "line 2: not valid CSV"),
        ('a,b,note\n1,2,"5 inch\n3,4,6 inch"\n', WIDE, "line 2: a quote opens here .*'3,4,6 inch'"),
        ('a,b,"note\n1,2,x"\n3,4,y\n', WIDE, "line 1: a quote opens here"),
        ("id,a,b\nx,1,2\ny,3,4\nTotal,4,6\n\n", WIDE, "line 4: 'Total' looks like a row of totals"),
        ("a,b,id\n1,2,x\n3,4,y\n4,6,Total\n", WIDE, "line 4: 'Total' looks like"),
        (",id,a,b\n,x,1,2\n,y,3,4\n,Sum,4,6\n", WIDE, "line 4: 'Sum' looks like"),
        ("id,a,b\nx,1,2\ny,3,4\nAverage,2,3\nLargest,3,4\n", WIDE, "line 4: 'Average' looks like"),
        ("id,a,b\nx,1,2\ny,3,4\nSum,4,6\nAvg,2,3\n", WIDE, "line 5: 'Avg' looks like"),
        ("id,a,b\n1,1,2\n#2,50,60\n3,3,4\n", WIDE, "line 3: starts with #"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line(tmp_path, content, domain, message):
    with pytest.raises(BadInput, match=f"in.csv.*{message}"):
        read(tmp_path, content, domain)


@pytest.mark.parametrize(
    "content",
    [
        "id,a,b\n#1,1,2\n#2,3,4\n",
        "id,a,b\nx,1,2\n#N/A,3,4\n",
        "id,a,b\n#REF!,1,2\ny,3,4\n",
        "op,a,b\nsum,1,2\nproduct,3,4\n",
        "id,rating,a,b\nx,good,1,2\ny,average,3,4\n",
        "a,b,kind\n1,2,mean\n3,4,mean\n",
        "a,b,op\n1,2,x\n3,4,sum\n",
    ],
)
def test_labels_that_only_resemble_comments_or_totals_are_data(tmp_path, content):
    inputs, count = read(tmp_path, content, WIDE)
    assert inputs["a"].ravel()[:count].tolist() == [1, 3]


def test_a_negative_operand_is_a_residue(cli, tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n-3,-3\n-1,2\n")
    record = cli("run hmult --variant cpu --params toy-bgv --input in.csv --json").record
    assert record["output"] == [9, record["effective"]["plain_modulus"] - 2]
