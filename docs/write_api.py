"""Print the API reference, from the docstrings: python docs/write_api.py > docs/api.md"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from typing import Any

import pixlane as px
from pixlane._core.operator import Operator

FUNCTIONS = ["resize", "upsample", "max_pool", "max_unpool", "multiply", "complex_multiply", "preprocess"]
FUNCTIONS += ["resize_argmax", "resize_threshold", "overlay", "blend", "warp"]
CLASSES = [name.title().replace("_", "") for name in FUNCTIONS]
DESCRIPTIONS = ["TensorInfo", "Quant", "Activation", "Status"]
GEOMETRY = ["Frame", "FrameInfo", "Fit", "placement", "Placement", "Transform", "Patches"]
GEOMETRY += ["options_for", "processor_for", "Processor"]
SETTINGS = [name for name in px.__all__ if name not in FUNCTIONS + CLASSES + GEOMETRY + DESCRIPTIONS]

INTRODUCTION = """\
# API reference

<!-- Written by docs/write_api.py. Edit the docstrings instead. -->

Everything is in `import pixlane as px`.

- An **array** is anything that NumPy can view, with any strides: a NumPy array, a Pillow image, a torch
  tensor on the CPU. It gives a NumPy array. A `pyopencl.array.Array` or a [CUDA array](cuda.md) gives one of
  its own kind.
- A **picture** is a Pillow image or a PyAV frame, where it is read [as it is shown](cameras.md#pictures).
- Sizes, windows, strides and factors are `(height, width)`. One number means both, except for `size`.
- A wrong type or dtype raises `TypeError`, and a wrong value or shape `ValueError`.
"""


def signature(name: str, thing: Any) -> str:
    if isinstance(thing, property) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return name
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(thing).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}".replace("'", '"')


def entries(section: str) -> Iterator[str]:
    """A NumPy-style list of `name : type` lines, each with an indented description, as bullets."""
    for entry in re.split(r"\n(?=\S)", section.strip()):
        head, _, body = entry.partition("\n")
        name, _, kind = head.partition(" : ")
        prose, _, literal = textwrap.dedent(body).partition("::\n")
        yield (
            f"- **{name}**"
            + (f" ({kind})" if kind else "")
            + (f": {' '.join(prose.split())}" if prose else "")
        )
        if literal:
            yield textwrap.indent(f"```text{textwrap.dedent(literal)}\n```", "  ")


def markdown(thing: Any) -> str:
    summary, *sections = re.split(r"\n\n(.+)\n-+\n", inspect.getdoc(thing).replace("``", "`"))
    parts = [summary]
    for title, section in zip(sections[::2], sections[1::2], strict=True):
        parts += [section] if title == "Notes" else [f"{title}:", "\n".join(entries(section))]
    return "\n\n".join(parts)


def members(cls: type) -> Iterator[str]:
    for name, member in vars(cls).items():
        is_method = isinstance(member, classmethod) or inspect.isfunction(member)
        if (is_method or isinstance(member, property)) and (name[0] != "_" or name == "__call__"):
            bound = getattr(cls, name)
            yield f"- `{signature(name, bound)}`: {' '.join(markdown(bound).split())}"


def described(name: str) -> Iterator[str]:
    thing = getattr(px, name)
    yield f"### {name}"
    yield "```text\n" + textwrap.fill(signature(name, thing), 100, subsequent_indent="    ") + "\n```"
    yield markdown(thing)
    if inspect.isclass(thing) and (bullets := list(members(thing))):
        yield from ("Members:", "\n".join(bullets))


def reference() -> Iterator[str]:
    yield INTRODUCTION.strip()
    for title, names in [
        ("Functions", FUNCTIONS),
        ("Operator classes", CLASSES),
        ("Frames, fits and configs", GEOMETRY),
        ("Descriptions", DESCRIPTIONS),
        ("Devices and settings", SETTINGS),
    ]:
        yield f"## {title}"
        if names is CLASSES:
            yield from (f"{markdown(Operator)} Each class has these members:", "\n".join(members(Operator)))
        for name in names:
            yield from described(name)


if __name__ == "__main__":
    print("\n\n".join(reference()))
