# The steps that every call on a GPU takes between its runner and its task. _gpu/runner.py has the others.

cpdef list stored_arrays(arrays):
    """The device arrays that hold a call's arrays and frames. A host scalar may stand among those."""
    cdef list stored = []
    for x in arrays:
        if is_frame(x):
            for array in (<StoredImage>x)._arrays:
                stored.append(array)
        elif type(x) is not ndarray:
            stored.append(x)
    return stored


cpdef list task_sources(task, arrays):
    """The views that the task reads: one for each input, or three for a frame with colours to convert."""
    cdef list sources = []
    for x in arrays:
        if type(x) is ndarray:
            sources.append(task.scalar(x))
        elif not is_frame(x):
            sources.append(task.readable(x))
        elif (<StoredImage>x)._layout.count > 1:
            sources += device_planes(x)
        else:
            sources.append(task.readable(device_planes(x)[0]))
    return sources


cpdef list run_into_new(task, arrays, tuple data, tuple outputs):
    """Runs the task into new arrays, which it returns."""
    stream = task.stream
    cdef list results = [stream.empty(info.shape, info.dtype) for info in outputs]
    if 0 not in outputs[0].shape:
        task.run(task_sources(task, arrays), data, results)
    return results


cdef class DeviceRunner:
    """The base class of OnDevice, which has the methods that are called here."""

    cdef readonly Runner cpu
    cdef dict known_tasks

    def __init__(self, Runner cpu not None):
        self.cpu, self.known_tasks = cpu, {}

    cdef dict current_tasks(self):
        with cython.critical_section(self):
            return self.known_tasks

    @property
    def tasks(self):
        """The task of each stream. Other threads may be reading this dict, so it can only be replaced."""
        return self.current_tasks()

    @tasks.setter
    def tasks(self, dict tasks not None):
        with cython.critical_section(self):
            replaced, self.known_tasks = self.known_tasks, tasks
        del replaced

    cdef Py_ssize_t table_bytes(self) except -1:
        cdef Py_ssize_t total = 0
        for task in self.current_tasks().values():
            total += <Py_ssize_t>task.nbytes
        return total

    def run(self, tuple arrays not None, tuple data not None, out):
        return self.run_sized(arrays, data, self.cpu.outputs(arrays, data), out)

    cpdef object run_sized(self, tuple arrays, tuple data, tuple outputs, out):
        """Runs a call whose data has been checked. The host waits only to read a fault flag."""
        cdef list stored = stored_arrays(arrays)
        outs = None if out is None else self.outs_of(out, outputs)
        stream = self.stream_for(stored)
        task = self.current_tasks().get(stream) or self.new_task(stream)
        if outs is not None:
            self.run_into(task, arrays, data, outputs, outs)
            return out
        with stream:
            stream.admit(stored, ())
            results = stream.deliver(run_into_new(task, arrays, data, outputs))
        return tuple(results) if len(outputs) > 1 else results[0]
