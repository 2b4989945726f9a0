import sqlite3

import pytest

from cipherbench.measure.profilers.nsight import breakdown
from cipherbench.measure.protocol import Failure


@pytest.fixture
def export(tmp_path):
    """Two calls of two kernels in the layout of Nsight Systems 2025, after a warm-up kernel.

    The last kernel is of another process, which has used one of the same correlation ids.
    """
    path = tmp_path / "trace?.sqlite"
    db = sqlite3.connect(path)
    db.executescript("""
        CREATE TABLE StringIds (id, value);
        CREATE TABLE NVTX_EVENTS (start, end, text);
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, correlationId);
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, correlationId, shortName);
        INSERT INTO StringIds VALUES (1, 'rows'), (2, 'add');
        INSERT INTO NVTX_EVENTS VALUES (1, 8, 'mod_up'), (10, 90, 'timed 1'),
            (11, 30, 'mod_down'), (12, 20, 'mod_up'), (51, 70, 'mod_down'), (52, 60, 'mod_up');
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES
            (2, 3, 1), (13, 14, 2), (40, 41, 3), (53, 54, 4), (80, 81, 5);
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (20, 900, 1, 1),
            (1000, 1300, 2, 1), (1100, 1400, 3, 2), (2000, 2500, 4, 1), (2600, 2700, 5, 2);
        ALTER TABLE NVTX_EVENTS ADD globalTid DEFAULT 281475094151177;
        ALTER TABLE CUPTI_ACTIVITY_KIND_RUNTIME ADD globalTid DEFAULT 281475094151177;
        ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD globalPid DEFAULT 281475094151168;
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (3000, 3900, 2, 1, 0x1000008000000);
    """)
    db.close()
    return path


def test_kernels_go_to_their_innermost_range_without_overlap(export):
    found = [(k.stage, k.name, k.launches, k.seconds) for k in breakdown(export, "timed 1", 2)]
    assert found == [("mod_up", "rows", 1, 400e-9), ("other", "add", 1, 100e-9)]


def test_a_thread_has_its_own_ranges_and_a_worker_those_of_the_others(export):
    db = sqlite3.connect(export)
    db.executescript("""
        INSERT INTO NVTX_EVENTS VALUES (39, 42, 'norm', 281475094151178);
        UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET globalTid = 281475094151179 WHERE start = 53;
    """)
    db.close()
    found = [(k.stage, k.name, k.launches) for k in breakdown(export, "timed 1", 2)]
    assert found == [("mod_up", "rows", 1), ("other", "add", 1)]


def test_a_stale_export_has_no_kernel_data(export):
    with pytest.raises(Failure, match="No kernel data"):
        breakdown(export, "timed 2")


def test_an_export_without_kernels_has_no_kernel_data(export):
    sqlite3.connect(export).execute("DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL").connection.close()
    for path in (export, export.with_name("absent.sqlite")):
        with pytest.raises(Failure, match="No kernel data"):
            breakdown(path, "timed 1")
