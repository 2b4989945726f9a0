"""What a record says of the host and the processor that it was measured on."""

import pytest

from cipherbench.host import machine
from cipherbench.store import this_platform

INTEL = "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 143\nmodel name\t: {}\n"
ARM = "CPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: 0xd4f\n"


@pytest.mark.parametrize(
    ("text", "name", "numbers"),
    [
        (INTEL.format("Xeon  Processor"), "Xeon Processor", "family 6 model 143"),
        (INTEL.format("unknown"), "GenuineIntel family 6 model 143", "family 6 model 143"),
        (ARM, "aarch64", "implementer 0x41 part 0xd4f"),
    ],
)
def test_a_processor_is_known_by_its_name_and_numbers(text, name, numbers, tmp_path, monkeypatch):
    (path := tmp_path / "cpuinfo").write_text(text)
    monkeypatch.setattr(machine, "_CPUINFO", path)
    monkeypatch.setattr(machine, "_cpu_facts", machine._cpu_facts.__wrapped__)
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    host = this_platform()
    assert (host.cpu, host.cpu_id) == (name, numbers)


def test_hosts_that_differ_in_name_installation_or_card_are_told_apart(tmp_path, monkeypatch):
    def identity(name="node", installation="1", uuid="GPU-a", visible="0"):
        (path := tmp_path / "machine-id").unlink(missing_ok=True)
        if installation:
            path.write_text(installation)
        cards = {"0": uuid, "1": "GPU-second"}
        monkeypatch.setattr(machine, "_MACHINE_ID", path)
        monkeypatch.setattr(
            machine, "_card", lambda n: uuid and machine.Gpu("", cards[n], 1, "", "")
        )
        monkeypatch.setattr("platform.node", lambda: name)
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
        return machine.identity()

    changes = [{"name": "other"}, {"uuid": "GPU-b"}, {"uuid": None}]
    changes += [{"installation": "2"}, {"installation": None}]
    assert len({identity(), *(identity(**change) for change in changes)}) == 6
    assert identity(visible="1") == identity()
