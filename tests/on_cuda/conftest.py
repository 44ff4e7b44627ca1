from on_cuda.libraries import library, other  # noqa: F401 (they are fixtures)
