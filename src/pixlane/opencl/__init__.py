"""The OpenCL back end's host code. It is private, and imported only when a job needs it.

`resample`, `pool` and `product` describe a plan as `work` for a kernel in cl/, which `programs` builds and a
`launch` runs on a `stream`. `tasks` joins those for dense arrays, and `runner` brings any arrays to a task,
through `transfers` from the host and `copies` on the device.
"""
