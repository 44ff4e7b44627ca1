"""The host code that OpenCL and CUDA share. It is imported only when a job needs a device.

The planners, such as resample.py, pool.py and product.py, turn a plan into a `Work`: the name of a kernel in
cl/, with its macros, its tables and its Job struct. A `Launch` has that kernel built and enqueues it, and a
`Task` holds the launches of one plan. runner.py checks a call's arrays and hands them to the task, after any
upload or copy on the device (copies.py). All of them reach a device through the `Stream` of stream.py alone.
"""
