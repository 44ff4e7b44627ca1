"""Modelled cycles of whole calls on Arm cores, for machines without one. docs/neon.md gives the method."""
