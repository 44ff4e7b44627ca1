"""How the C files depend on each other, as read from their sources."""

import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = {
    path: re.sub(r"/\*.*?\*/", "", path.read_text("utf-8"), flags=re.DOTALL)
    for folder in ("csrc", "include", "cl")
    for path in (ROOT / folder).rglob("*.[ch]")
}
# A definition starts at the left margin, and its parameters are followed by a brace.
DEFINITION = re.compile(r"^(?!static|PX_)\w[\w *]*?\b(px_\w+)\([^;{]*\) \{", re.MULTILINE)


def name_of(path):
    return path.relative_to(ROOT).as_posix()


def includes(path):
    for name in re.findall(r'^#include "(.*)"', SOURCES[path], re.MULTILINE):
        places = [(folder / name).resolve() for folder in (path.parent, ROOT / "include", ROOT / "csrc")]
        yield next(place for place in places if place in SOURCES)


def dependencies():
    """Maps each file to those that it includes, and to those that define the functions that it names."""
    definers = {name: path for path, text in SOURCES.items() for name in DEFINITION.findall(text)}
    assert definers["px_run_jobs"].name == "driver.c"
    graph = {}
    for path, text in SOURCES.items():
        named = re.findall(r"\bpx_\w+", text) if path.suffix == ".c" else []
        needed = {*includes(path), *(definers[name] for name in named if name in definers)} - {path}
        graph[name_of(path)] = set(map(name_of, needed))
    return graph


def test_no_files_depend_on_each_other_in_a_circle():
    graphlib.TopologicalSorter(dependencies()).prepare()  # This raises CycleError, which names the files.


def test_no_folders_depend_on_each_other_in_a_circle():
    folders = {}
    for name, needed in dependencies().items():
        if name.startswith("csrc/") and (own := name.split("/")[1]) != "kernels":
            others = {other.split("/")[1] for other in needed if other.startswith("csrc/")}
            folders.setdefault(own, set()).update(others - {own})
    graphlib.TopologicalSorter(folders).prepare()
    assert folders["image"] == {"runtime"}


def test_only_the_resampler_includes_its_own_headers():
    private = ROOT / "csrc" / "resample"
    outsiders = [path for path in SOURCES if path.parent != private]
    assert [name_of(path) for path in outsiders if any(h.parent == private for h in includes(path))] == []
