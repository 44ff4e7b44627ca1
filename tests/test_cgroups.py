"""The default number of threads under a CPU quota, on copies of what Linux shows."""

import functools
import os

import pytest

from pixlane._core import cgroups, settings

pytestmark = [pytest.mark.cpu_only, pytest.mark.skipif(os.name != "posix", reason="needs POSIX file names")]

V1, V2 = "cgroup cgroup rw,cpu,cpuacct", "cgroup2 cgroup2 rw,nsdelegate"


def v1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100000}


# /proc/self/cgroup; each mount's top, folder and file system; the files; the cores of 64 that may be used.
SYSTEMS = {
    "not Linux": (None, [], {}, 64),
    "v2 without a quota": ("0::/a", [("/", "g", V2)], {"g/a/cpu.max": "max 100000"}, 64),
    "v2 container": ("0::/", [("/", "g", V2)], {"g/cpu.max": "150000 100000"}, 2),
    "v2 quota above the cores": ("0::/", [("/", "g", V2)], {"g/cpu.max": "9900000 100000"}, 64),
    "systemd service": (
        "0::/system.slice/a:b.service",
        [("/", "g", V2)],
        {"g/system.slice/a:b.service/cpu.max": "20000 100000"},
        1,
    ),
    "systemd slice": (
        "0::/a.slice/b.service/c",
        [("/", "g", V2)],
        {
            "g/a.slice/cpu.max": "150000 50000",
            "g/a.slice/b.service/cpu.max": "800000 100000",
            "g/a.slice/other.service/cpu.max": "100000 100000",
        },
        3,
    ),
    "v1 without a quota": ("3:cpu,cpuacct:/", [("/", "g", V1)], v1("g", -1), 64),
    "v1 container": ("3:cpu,cpuacct:/docker/f0", [("/docker/f0", "g", V1)], v1("g", 400000), 4),
    "v1 service in a container": (
        r"3:cpu,cpuacct:/a\x2db/c",
        [(r"/a\134x2db", "g", V1)],
        v1("g", 400000) | v1("g/c", 200000),
        2,
    ),
    "v1 beside v2": (
        "4:cpu,cpuacct:/a/b\n3:cpuset:/c\n1:name=systemd:/c\n0::/c",
        [("/", "set", "cgroup cgroup rw,cpuset"), ("/", "unified", V2), ("/", "g", V1)],
        v1("g/a", 500000) | v1("g/a/b", -1) | v1("g/c", 100000),
        5,
    ),
}


@pytest.mark.parametrize(("own", "mounts", "files", "cores"), SYSTEMS.values(), ids=SYSTEMS)
def test_the_tightest_quota_bounds_the_threads(own, mounts, files, cores, tmp_path, monkeypatch):
    if own:
        lines = [f"30 2 0:9 {top} {tmp_path / at} rw shared:4 - {system}" for top, at, system in mounts]
        mountinfo = "\n".join(["2 1 8:1 / / rw - ext4 /dev/sda1 rw", *lines])
        files = files | {"cgroup": own, "mountinfo": mountinfo}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(settings, "core_quotas", functools.partial(cgroups.core_quotas, str(tmp_path)))
    assert settings._usable_cores() == cores
