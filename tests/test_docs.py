"""The manual and the examples work as written."""

import inspect
import re
import sys
from pathlib import Path

import pytest

import pixlane as px
from jobs import OPERATORS

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def code_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL))


def script(path, code):
    """A test's parameter, marked if the code needs more than NumPy and the CPU."""
    imported = set(re.findall(r"^\s*(?:from|import) (\w+)", code, re.MULTILINE))
    marks = [pytest.mark.opencl if re.search("opencl|to_device", code) else pytest.mark.cpu_only]
    marks += [pytest.mark.peers] if imported - {"numpy", "pixlane", *sys.stdlib_module_names} else []
    return pytest.param(code, id=path.name, marks=marks)


# classify.py downloads a model, and the others have tests of their own.
EXAMPLES = [
    path
    for path in sorted(ROOT.glob("examples/*.py"))
    if path.stem not in ("blur_background", "classify", "on_device", "read_text", "tour", "video")
]
SCRIPTS = [script(page, code_of(page)) for page in PAGES if code_of(page)]
SCRIPTS += [script(path, path.read_text("utf-8")) for path in EXAMPLES]


@pytest.mark.subprocess
@pytest.mark.parametrize("code", SCRIPTS)
def test_code_runs(code, python, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("script.py").write_text(code, "utf-8")
    finished = python("script.py")
    assert finished.returncode == 0, finished.stderr


@pytest.mark.peers
@pytest.mark.subprocess
@pytest.mark.parametrize("size", [None, (301, 97)])
def test_the_tour_runs_every_operator_on_vectors(size, python, tmp_path, pytestconfig):
    from PIL import Image

    photo = [tmp_path / "photo.png"] if size else []
    if size:
        Image.effect_noise(size, 60).save(photo[0])
    device = pytestconfig.getoption("device").replace("cuda", "cpu")  # The tour makes no CUDA array.
    finished = python(ROOT / "examples/tour.py", *photo, "--out", tmp_path / "tour.png", "--device", device)
    assert finished.returncode == 0, finished.stderr
    ran = re.findall(r"^\S.{30,}? (\w+_\w+) .*\d", finished.stdout, re.MULTILINE)
    ending = px.info()["isas"][-1] if device == "cpu" else "opencl"
    assert len(ran) == 28 and all(kernel.endswith(ending) for kernel in ran), finished.stdout
    assert min(Image.open(tmp_path / "tour.png").size) > 1000


@pytest.mark.models
def test_the_example_on_a_device_names_what_it_sees(python):
    finished = python(ROOT / "examples/on_device.py")
    assert re.search(r"(?s)(cat|tabby).*espresso.*the crops take", finished.stdout), finished.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.subprocess
def test_the_reference_is_current(python):
    written = python(ROOT / "docs/write_api.py").stdout
    assert written == (ROOT / "docs/api.md").read_text("utf-8"), "run: python docs/write_api.py > docs/api.md"


@pytest.mark.parametrize("name", OPERATORS)
def test_docstrings_describe_every_parameter(name):
    function = getattr(px, name)
    section = inspect.getdoc(function).split("Parameters\n----------\n")[1].split("\n\n")[0]
    heads = [line.partition(" : ")[0] for line in section.splitlines() if not line.startswith(" ")]
    assert sorted(", ".join(heads).split(", ")) == sorted(inspect.signature(function).parameters)
