"""The OpenCL back end's host code. It is private, and imported only when a job needs it.

The planners, such as resample.py, pool.py and product.py, turn a plan into a `Work`: the name of a kernel in
cl/, with its macros, its tables and its Job struct. programs.py builds that kernel, and a `Launch` enqueues
it on a `Stream`, which is a command queue with a memory pool. A `Task` holds the launches of one plan.
runner.py checks a call's arrays and hands them to the task, after any upload (transfers.py) or copy on the
device (copies.py).
"""
