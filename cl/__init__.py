"""The OpenCL C sources, which are read with importlib.resources."""
