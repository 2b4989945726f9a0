#!/usr/bin/env python3
"""In Nsight Compute's place. The `ncu.json` beside it says what the card offers and counts."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

RANGES = "thread Domain:Push/Pop_Range:PL_Type:PL_Value:CLR_Type:Color:Msg_Type:Msg"
card = json.loads(Path(__file__).with_name("ncu.json").read_text())
if "refusal" in card:
    sys.exit(f"==ERROR== {card['refusal']}")
if "--query-metrics" in sys.argv:
    print(
        "Metric Name    Metric Type", *(f"{name}    Counter" for name in card["offered"]), sep="\n"
    )
    sys.exit(0)

(last,) = (i for i, word in enumerate(sys.argv) if word.startswith("--log-file="))
flags = dict(word.partition("=")[::2] for word in sys.argv[: last + 1])


def value(metric):
    name = metric.partition(".")[0]
    number = card.get("values", {}).get(name, card.get("usual", 50))
    text = str(number) if name in card["offered"] else "n/a"
    return text if os.environ.get("LC_ALL") == "C" else text.replace(".", ",")


with Path(flags["--log-file"]).open("w") as log:
    print(f"==ERROR== {card['failure']}" if "failure" in card else "==PROF== Connected", file=log)
    rows = csv.writer(log, quoting=csv.QUOTE_ALL)
    rows.writerow([RANGES, "Kernel Name", "Metric Name", "Metric Value"])
    for kernel, *ranges in card.get("launches", [["benchmark"]]):
        nested = "  ".join(f'"<default domain>:{text}{":none" * 6}"' for text in ranges)
        rows.writerows(
            [f"702  {nested} ", kernel, m, value(m)] for m in flags["--metrics"].split(",")
        )
sys.exit(1 if "failure" in card else subprocess.call(sys.argv[last + 1 :]))
