"""Matrix and graph files as users save them, and as they get broken."""

import networkx
import numpy as np
import pytest
import scipy

from cipherbench import BadInput
from cipherbench.lite import sparse_files

MATRIX = """%%MatrixMarket matrix coordinate integer symmetric
% a comment
4 4 3
2 1 5
4 1 0
4 2 7
"""
DIMACS = "c a comment\np sp 4 6\na 1 2 5\na 2 1 5\na 1 4 0\na 4 1 0\na 2 4 7\na 4 2 7\n"
EDGES = "p edge 4 3\ne 1 2 5\ne 1 4 0\ne 2 4 7\n"
METIS = "% a comment\n4 3 1\n2 5 4 0\n1 5 4 7\n\n1 0 2 7\n"
METIS_SIZED = "4 3 111 2\n1 8 9 2 5 4 0\n1 8 9 1 5 4 7\n1 8 9\n1 8 9 1 0 2 7\n"
SNAP = "# Undirected graph\n# Nodes: 4 Edges: 3\n0 1 5\n0 3 0\n1 3 7\n"
ARCS = {(0, 1, 5), (1, 0, 5), (0, 3, 0), (3, 0, 0), (1, 3, 7), (3, 1, 7)}
SAVED = {
    "as is": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "capitals": str.upper,
    "tabs": lambda text: text.replace(" ", "\t").replace("\n", " \n "),
    "no last line end": str.rstrip,
    "blank lines round it": lambda text: f"\n\n{text}\n\n",
    "blank lines within": lambda text: text if text == METIS else text.replace("\n", "\n\n"),
}


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "input.txt").write_bytes(text.encode())
        return sparse_files.read_entries(tmp_path / "input.txt")

    return from_text


def arcs(found):
    return sorted(zip(found.rows, found.columns, found.values, strict=True))


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("text", [MATRIX, DIMACS, EDGES, METIS, METIS_SIZED, SNAP], ids=range(6))
def test_every_form_gives_the_same_graph(read, text, saved):
    found = read(SAVED[saved](text))
    assert (found.shape, arcs(found)) == ((4, 4), sorted(ARCS))


@pytest.mark.parametrize("text", ["p edge 3 1\ne 1 2", "3 1\n2\n1\n\n", "3 1 10\n7 2\n7 1\n7"])
def test_an_edge_without_a_weight_weighs_one(read, text):
    assert arcs(read(text)) == [(0, 1, 1), (1, 0, 1)]


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_array])
def test_what_scipy_writes(tmp_path, form, symmetry):
    a = scipy.sparse.random_array((9, 9), density=0.3, rng=1).toarray()
    a = {"general": a[:7], "symmetric": a + a.T, "skew-symmetric": a - a.T}[symmetry]
    scipy.io.mmwrite(tmp_path / "a.mtx", form(a), symmetry=symmetry)
    found = sparse_files.read_entries(tmp_path / "a.mtx")
    assert (found.shape, arcs(found)) == (a.shape, [(*at, a[*at]) for at in np.argwhere(a)])


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (DIMACS, "a 1 4", "a 0 4", "line 5: vertex = 0: must be a whole number from 1 to 4"),
        (DIMACS, "a 1 4", "a 1 5", "line 5: vertex = 5"),
        (DIMACS, "sp 4 6", "sp 4 5", "line 8: there are more arcs than the 5 on line 2"),
        (DIMACS, "a 4 2 7\n", "", "line 7: the file ends after 5 of the 6 arcs on line 2"),
        (DIMACS, "4 2 7\n", "4 2", "line 8: expected `a FROM TO WEIGHT`"),
        (DIMACS, "4 2 7", "4 2 nan", "line 8: value = nan: must be a finite number"),
        (DIMACS, "c a comment", "My graph", "line 1: expected DIMACS's .* found 'my graph'"),
        (DIMACS, "sp 4", "sp " + "9" * 5000, "line 2: vertices = 9{40}: must be"),
        (DIMACS, DIMACS, "\n \n", "the file is empty"),
        (DIMACS, DIMACS, "% only this\n", "line 1: expected METIS's"),
        (MATRIX, "4 1 0", "5 1 0", "line 5: row = 5"),
        (MATRIX, "4 1 0", "4 0 0", "line 5: column = 0"),
        (MATRIX, "4 1 0", "4 1 0,5", "line 5: .*with a decimal point"),
        (MATRIX, "4 1 0", "4,1,0", "line 5: expected `ROW COLUMN VALUE`, but found '4,1,0'"),
        (MATRIX, "4 4 3", "4 4 4", "line 6: the file ends after 3 of the 4 entries on line 3"),
        (MATRIX, "4 4 3", "4 4 2", "line 6: there are more entries"),
        (MATRIX, "4 4 3", "4 5 3", "line 3: a symmetric matrix must be square"),
        (MATRIX, "4 4 3", "4 4", "line 3: expected `ROWS COLUMNS ENTRIES`"),
        (MATRIX, "integer", "complex", "line 1: field = complex: must be one of"),
        (MATRIX, " symmetric", "", "line 1: expected `%%MatrixMarket"),
        (MATRIX, "%%MatrixMarket", "%", "line 3: fmt = 3.*Without a %%MatrixMarket banner"),
        (MATRIX, "4 1 0", "4 1 inf", "line 5: value = inf: must be a finite number"),
        (MATRIX, "4 1 0", "4 1 0 9", "line 5: expected `ROW COLUMN VALUE`"),
        (MATRIX, "4 1 0", "4 1.5 0", "line 5: expected `ROW COLUMN VALUE`"),
        (MATRIX, MATRIX, "2 5 2\n1 5 7\n2 1 7\n", "line 1: fmt = 2.*If this is an edge list"),
        (SNAP, "1 3 7\n", "", "line 4: the file ends after 2 of the 3 edges"),
        (SNAP, "0 3 0", "0 3", "line 4: expected `FROM TO VALUE`, but found '0 3'"),
        (SNAP, "0 3 0", "0 -3 0", "line 4: to = -3: must be at least 0"),
        (METIS, METIS, "4 4\n2 4\n1 3\n2 4\n", "line 4: the file ends after 3 of the 4 vertices"),
        (METIS, "2 5 4 0", "2 5 5 0", "line 3: vertex = 5"),
        (METIS, "2 5 4 0", "2 5 4", "line 3: a weight that fmt = 001 asks for is missing"),
        (METIS, "4 3 1", "4 4 1", "line 2: edges = 4: the file has 3"),
        (METIS, "1 0 2 7\n", "", "line 5: the file ends after 3 of the 4 vertices on line 2"),
        (METIS, "1 0 2 7\n", "1 0", "line 4: vertex 2 lists 4, but 4 does not list 2"),
        (METIS, "\n1 5", "\n\n1 5", "line 7: there are more vertices.*blank line"),
    ],
    ids=lambda text: text[:12],
)
def test_a_broken_file_is_named_with_its_line(read, text, old, new, message):
    assert old in text
    with pytest.raises(BadInput, match=f"input.txt.*{message}"):
        read(text.replace(old, new))


def test_a_file_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(sparse_files, "MAX_BYTES", 20)
    with pytest.raises(BadInput, match="larger than the limit"):
        read(DIMACS)


@pytest.mark.parametrize(
    "text",
    [
        "# Directed graph\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n",
        "# Nodes: 3 Edges: 2\n10 200\n200 30000000000\n",
        "0 1\n1 2\n",
        "1 2\n2 3\n",
        "0,1\n1,2\n",
        "source,target,weight\n0,1,1\n1,2,1\n",
        "From,To,Distance\n0,1,1\n1,2,1\n",
        "u,v,w\n0,1,1\n1,2,1\n",
        "source;target;cost\n0;1;1\n1;2;1\n",
        "0;1\n1;2\n",
        "source\ttarget\n0\t1\n1\t2\n",
        '"node 1","node 2"\n"0","1"\n"1","2"\n',
        "% asym positive\n% 2 3 3\n1 2 1 1262304000\n2 3 1 1262304001\n",
        "0 1 {}\n1 2 {'colour': 'red', 'weight': 1.0}\n",
        "p sp 3 2\nn 1 5\nn 2 1\na 1 2 1\na 2 3 1\n",
        "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 0.1D+01\n2 3 1\n",
    ],
)
def test_a_directed_path_as_each_writer_has_it(read, text):
    found = read(text)
    assert (found.shape, arcs(found)) == ((3, 3), [(0, 1, 1), (1, 2, 1)])


@pytest.mark.parametrize(
    "header",
    [",source,target", "source,target,time", "Source,Target,Type,Weight", "to,from", "nodes 5"],
)
def test_other_columns_of_an_edge_list_are_not_guessed_at(read, header):
    with pytest.raises(BadInput, match=r"line 1: .*`from,to\[,weight\]` with no other columns"):
        read(f"{header}\n0,1,1\n1,2,1\n")


@pytest.mark.parametrize(
    "text",
    [
        "p edge 3 2\nn 1 5\nn 2 1\nn 3 1\ne 1 2\ne 2 3\n",
        "p tw 3 2\n1 2\n2 3\n",
        "% sym unweighted\n1 2\n2 3\n",
    ],
)
def test_an_undirected_path_as_each_writer_has_it(read, text):
    assert arcs(read(text)) == [(0, 1, 1), (1, 0, 1), (1, 2, 1), (2, 1, 1)]


@pytest.mark.parametrize(
    "attributes", ["{'length': 5}", '{"weight": 5}', '{"Cost":5}', "{'length': 9, 'weight': 5}"]
)
def test_a_weight_in_a_dictionary_is_not_lost(read, attributes):
    assert arcs(read(f"1 2 {attributes}\n")) == [(0, 1, 5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source;target;weight\n2;3;5\n1;2;12.000\n", "line 3: value = 12.000: the point may be"),
        ("1 2 {'length': 5, 'cost': 2}\n", "cost or length could be the weight"),
        ("1 2 {'value': 'friend'}\n", "value = 'friend': must be a number"),
        ("# source target timestamp\n1 2 1600000\n", "the third column is 'timestamp'"),
    ],
)
def test_a_doubtful_weight_stops_only_the_benchmarks_that_read_it(cli, tmp_path, text, message):
    (tmp_path / "g.txt").write_text(text)
    for workload in ("sssp", "fw", "spmv"):
        ran = cli(f"run {workload} --variant cpu --input g.txt")
        assert (ran.code, message in ran.err) == (2, True), ran.err
    assert cli("run pagerank --variant cpu --input g.txt").code == 0


@pytest.mark.parametrize("text", ["source,target\n0,1,2\n1,2,3\n", "source,target,weight\n0,1\n"])
def test_an_arc_must_be_as_wide_as_its_header(read, text):
    with pytest.raises(BadInput, match=r"line 2: has \d fields, but the header"):
        read(text)


@pytest.mark.parametrize(
    ("arcs", "source", "distances"),
    [
        ("1 2 5\n2 4 7\n4 5 1\n5 7 2", 4, [None, None, 0, 1, 3]),
        ("1 2 5\n2 4 7\n4 5 1\n5 7 2", 7, [None, None, None, None, 0]),
        ("0 1 5\n1 2 7", 1, [None, 0, 7]),
        ("0 1 5\n1 2 7", 0, [0, 5, 12]),
        ("# Nodes: 4\n0 2 5\n2 3 7", 2, [None, None, 0, 7]),
    ],
)
def test_a_source_is_named_by_the_id_in_its_edge_list(cli, tmp_path, arcs, source, distances):
    (tmp_path / "g.txt").write_text(f"# from to weight\n{arcs}\n")
    run = "run sssp --variant cpu --input g.txt --json --set"
    record = cli(run, f"source={source}").record
    assert (record["output"], record["cell"]["options"].get("source", 0)) == (distances, source)
    absent = cli(run, "source=6")
    assert (absent.code, "must be the id of a vertex" in absent.err) == (2, True)


@pytest.mark.parametrize("data", [True, ["weight"]])
def test_what_networkx_writes(tmp_path, data):
    graph = networkx.DiGraph([(0, 1, {"weight": 5}), (2, 0, {"weight": 2.5})])
    networkx.write_edgelist(graph, tmp_path / "g.gz", data=data)
    assert arcs(sparse_files.read_entries(tmp_path / "g.gz")) == [(0, 1, 5), (2, 0, 2.5)]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint64, np.int32, np.float32])
def test_each_type_that_scipy_writes(tmp_path, dtype):
    scipy.io.mmwrite(tmp_path / "a.mtx", scipy.sparse.coo_array(np.array([[0, 5], [7, 0]], dtype)))
    assert arcs(sparse_files.read_entries(tmp_path / "a.mtx")) == [(0, 1, 5), (1, 0, 7)]


def test_a_mirror_image_follows_its_entry(read):
    """Records carry a digest of the entries, which depends on their order."""
    found = read(MATRIX)
    assert found.rows.tolist() == [1, 0, 3, 0, 3, 1]
    assert found.lines.tolist() == [4, 4, 5, 5, 6, 6]


def test_a_matrix_without_entries(read):
    found = read("%%MatrixMarket matrix coordinate real symmetric\n2 2 0\n")
    assert (found.shape, arcs(found)) == ((2, 2), [])
