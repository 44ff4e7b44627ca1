"""The fuzzers pass, briefly, and notice each kind of fault that they look for."""

import ctypes
import signal
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path

import pytest

import pixlane as px
from fuzz import campaign
from jobs import Job, cpu_settings

pytestmark = [pytest.mark.cpu_only, pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")]


def tally_of(run_batch, count):
    worker = campaign.Worker(Namespace(seed=1), ctypes.c_int64())
    with cpu_settings():
        run_batch(worker, range(count))
    return worker.tally


def test_results(thorough):
    from fuzz_results import on_the_cpu

    count = 500 if thorough else 100
    tally = tally_of(on_the_cpu, count)
    assert not tally["failures"]
    assert all(tally[f"{isa} against the reference"] == count for isa in px.info()["isas"])


def test_arguments(thorough):
    from fuzz_arguments import run_batch

    tally = tally_of(run_batch, 1000 if thorough else 100)
    assert not tally["failures"]
    assert tally >= Counter(["accepted", "TypeError", "ValueError", "frames accepted", "frames refused"])


def poke(x, offset):
    """Changes the byte at an offset from the first element."""
    ctypes.c_uint8.from_address(x.ctypes.data + offset).value ^= 1


def poke_a_gap(x, out):
    if min(out.strides) > out.itemsize:
        poke(out, out.itemsize)


FAULTS = {
    "are wrong": lambda x, out: poke(out, 0),
    "an input was changed": lambda x, out: poke(x, 0),
    "a byte outside out was written": poke_a_gap,
}


@pytest.mark.parametrize("complaint", FAULTS)
def test_a_planted_fault_is_noticed(complaint, monkeypatch, capsys):
    import fuzz_results

    def faulty(x, out=None, upsample=px.upsample):
        result = upsample(x, out=out)
        if out is not None:
            FAULTS[complaint](x, out)
        return result

    monkeypatch.setattr(px, "upsample", faulty)
    monkeypatch.setattr(
        fuzz_results.calls, "any_call", lambda dice: Job("upsample", dice.values((3, 5), "int16"))
    )
    monkeypatch.setattr(fuzz_results.calls, "wild_call", fuzz_results.calls.any_call)
    assert tally_of(fuzz_results.on_the_cpu, 200)["failures"]
    assert complaint in capsys.readouterr().out


@pytest.mark.subprocess
@pytest.mark.parametrize("offset", ["-1", "memory.size"])
def test_a_guard_page_is_fatal(python, offset):
    script = f"""import ctypes, sys; sys.path.append({str(Path(__file__).parent)!r})
from fuzz.memory import guarded_bytes
memory = guarded_bytes(1)
ctypes.string_at(memory.ctypes.data + {offset}, 1)"""
    assert -python("-c", script).returncode in (signal.SIGSEGV, signal.SIGBUS)
