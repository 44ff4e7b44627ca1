"""The share of the processor that Linux allows this process, as in a container or a systemd service."""

from collections.abc import Iterator


def _read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().decode(errors="surrogateescape")
    except OSError:
        return ""


def _folders(proc: str) -> Iterator[tuple[str, str]]:
    """The file system and folder of the process's own cgroup, and of each ancestor that is mounted."""
    own = {}
    for line in _read(f"{proc}/cgroup").splitlines():
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or "cpu" in controllers.split(","):
            own["cgroup" if controllers else "cgroup2"] = path
    for line in _read(f"{proc}/mountinfo").splitlines():
        mount, found, source = line.partition(" - cgroup")
        system = "cgroup2" if source.startswith("2") else "cgroup"
        if not found or system not in own or (system == "cgroup" and "cpu" not in source.split(",")):
            continue
        # A container mounts its own part of the tree, whose name has its backslashes escaped here.
        top, folder = mount.replace(r"\134", "\\").split()[3:5]
        yield system, folder
        for name in own[system].removeprefix(top).split("/"):
            if name:
                folder += f"/{name}"
                yield system, folder


def core_quotas(proc: str = "/proc/self") -> Iterator[int]:
    """Each quota that binds the process, rounded up to whole cores."""
    for system, folder in _folders(proc):
        files = ["cpu.max"] if system == "cgroup2" else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        words = " ".join(_read(f"{folder}/{name}") for name in files).split()
        if len(words) == 2 and words[0].isdecimal():  # Without a quota, the first word is max or -1.
            yield -(-int(words[0]) // int(words[1]))
