"""Prints the C that the coverage copy never reached: lines on any instruction set, and kernels on each."""

import json
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

counts = defaultdict(Counter)
idle_functions = {}
for data in sorted(Path("build/coverage/csrc").rglob("*.gcda")):
    report = json.loads(subprocess.check_output(["gcov", "--json-format", "--stdout", data]))
    files = [file for file in report["files"] if not Path(file["file"]).is_absolute()]
    for file in files:
        for line in file["lines"]:
            counts[Path(file["file"]).resolve().relative_to(Path.cwd())][line["line_number"]] += line["count"]
    idle_functions[f"{data.parent.name}/{data.stem}"] = [
        f["name"] for file in files for f in file["functions"] if not f["execution_count"]
    ]

for path, lines in sorted(counts.items()):
    text = path.read_text().splitlines()
    for number in sorted(number for number, count in lines.items() if not count):
        print(f"{path}:{number}: {text[number - 1].strip()}")
for unit, names in idle_functions.items():
    if names:
        print(f"never called in {unit}:", *names)
every = [count for lines in counts.values() for count in lines.values()]
reached = sum(map(bool, every))
print(f"{reached} of {len(every)} lines reached ({reached / len(every):.1%})")
