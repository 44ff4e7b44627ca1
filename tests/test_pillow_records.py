"""Both Pillow presets against results recorded by data/pillow/record.py, since only one can be installed."""

import json
import runpy
from pathlib import Path

import pytest

import pixlane as px

FOLDER = Path(__file__).parent / "data" / "pillow"
digests = runpy.run_path(str(FOLDER / "record.py"))["digests"]


def recorded(release):
    return json.loads((FOLDER / f"{release}.json").read_text())


@pytest.mark.parametrize(
    ("like", "release"), [("pillow12", "12.0.0"), ("pillow13", "13.0.0"), ("pillow", "13.0.0")]
)
def test_recorded_results(like, release):
    assert digests(lambda x, size, name: px.resize(x, size, interpolation=name, like=like)) == recorded(
        release
    )


def test_the_records_tell_the_releases_apart():
    assert recorded("12.0.0") != recorded("13.0.0")
