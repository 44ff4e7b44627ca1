"""Instruction counts and modelled cycles of the NEON kernels, for machines without an Arm processor."""
