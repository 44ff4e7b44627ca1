"""Tests of the CUDA back end. The folder is not named cuda, which would hide NVIDIA's package."""
