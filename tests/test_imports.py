"""The package's modules import each other in one direction only."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pixlane

ROOT = Path(pixlane.__file__).parent
FILES = {
    ".".join(["pixlane", *path.relative_to(ROOT).with_suffix("").parts]): path
    for pattern in ("*.py", "*/*.py", "*/*/*.py")
    for path in ROOT.glob(pattern)
}


def imports_in(node):
    """Those that run, inside functions too, and not those that only a type checker sees."""
    if isinstance(node, ast.ImportFrom):
        yield node
    for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if for_types else ast.iter_child_nodes(node):
        yield from imports_in(child)


def imported_by(module):
    names = set()
    for node in imports_in(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
        names |= {base, *(f"{base}.{alias.name}" for alias in node.names)}
    return names & FILES.keys()


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: imported_by(module) for module in FILES}
    assert "pixlane._core.cache" in graph["pixlane._pool.pool"]
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)


def test_the_core_knows_no_operator_and_no_frame():
    for module in FILES:
        if module.startswith("pixlane._core."):
            others = {name for name in imported_by(module) if not name.startswith("pixlane._core.")}
            # The back end is imported on first use, under the lock for lazy imports.
            assert not others or module == "pixlane._core.backend", f"{module} imports {others}"
