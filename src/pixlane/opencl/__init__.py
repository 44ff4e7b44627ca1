"""The OpenCL back end: a `Stream` over pyopencl. It is private, and imported only when a job needs it."""
