"""`python -m pixlane` prints what the package finds on this machine, and `check` tests its results."""

import argparse
import contextlib
import sys
from pathlib import Path

from . import DeviceError, devices, info
from ._selfcheck import compare
from ._selfcheck.isolation import Isolated

parser = argparse.ArgumentParser("python -m pixlane", description="Print the version, settings and devices.")
check = parser.add_subparsers(dest="command").add_parser(
    "check", help="confirm that this machine gives the same bytes as every other"
)
mode = check.add_mutually_exclusive_group()
mode.add_argument(
    "--device",
    choices=["cpu", "opencl", "cuda"],
    default="cpu",
    help="opencl checks the best device, and cuda the first GPU",
)
mode.add_argument("--record", type=Path, metavar="FILE", help="write the recorded digests anew instead")
options = parser.parse_args()

if options.command is None:
    for name, value in info().items():
        print(f"{name}: {', '.join(value) if isinstance(value, list) else value}")
    print("devices:", *devices(), sep="\n  ")
elif options.record:
    options.record.write_text(compare.recording())
else:
    try:
        with contextlib.closing(Isolated()) as call:
            verdicts = compare.differences(options.device, call)
    except DeviceError as error:
        sys.exit(str(error))
    for place, faults in verdicts.items():
        print(*compare.report(place, faults), sep="\n")
    sys.exit(any(verdicts.values()))
