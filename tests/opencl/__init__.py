"""Tests of the OpenCL back end itself. Run them with `pytest --device opencl`."""
