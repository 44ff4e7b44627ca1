"""The OpenCL back end's host code. It is private, and imported only when a job needs it.

`resample`, `pool` and `product` describe a plan as `work` for a kernel in cl/, which `programs` builds and a
`stream` runs. `tasks` joins those for dense arrays, and `runner` brings any arrays to a task.
"""
