"""The CUDA back end: a `Stream` over cuda.bindings. It is private, and imported only for a CUDA array."""
