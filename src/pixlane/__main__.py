"""`python -m pixlane` prints what the package finds on this machine."""

from . import devices, info

for name, value in info().items():
    print(f"{name}: {', '.join(value) if isinstance(value, list) else value}")
print("devices:", *devices(), sep="\n  ")
