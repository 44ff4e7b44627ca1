"""Seeded fuzzers, which need only NumPy. The commands are tests/fuzz_*.py."""
