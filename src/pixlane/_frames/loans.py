"""Keeps track of the Frames that view a PyAV frame's buffers.

Making a PyAV frame writable may give it new buffers, and hand the old ones back to a decoder for reuse.
Nothing that was made earlier may then be left pointing at memory that it does not hold.
"""

import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import from_pyav


class Loan:
    """Holds a PyAV frame's current buffers. Each Frame that views them holds this to keep them alive."""

    __slots__ = ("__weakref__", "frame", "must_stay", "writers")

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.must_stay = False  # A read-only Frame or a lent array needs these buffers to stay as they are.
        self.writers: list[weakref.ref[Any]] = []

    def add(self, frame: Any, writable: bool) -> None:
        if writable:
            self.writers = [*(writer for writer in self.writers if writer()), weakref.ref(frame)]
        else:
            self.must_stay = True

    def lend(self, view: NDArray[Any]) -> NDArray[Any]:
        """Returns the same view, as one that keeps these buffers alive by itself."""
        self.must_stay = True
        return np.asarray(_Lent(view, self))


class _Lent:
    def __init__(self, view: NDArray[Any], loan: Loan) -> None:
        self.__array_interface__, self.held = view.__array_interface__, (view, loan)


# A loan holds its PyAV frame, so no other object can have that id while it is listed.
_loans: weakref.WeakValueDictionary[int, Loan] = weakref.WeakValueDictionary()


def loan_of(frame: Any) -> Loan:
    return _loans.setdefault(id(frame), Loan(frame))


def make_writable(frame: Any) -> None:
    """Makes a PyAV frame writable, while earlier Frames of it keep their pixels.

    If its buffers move, the earlier Frames that were writable become read-only.
    """
    if (loan := _loans.get(id(frame))) is None:
        frame.make_writable()
        return
    holder = from_pyav.sharing_buffers(frame) if loan.must_stay else None
    address = frame.planes[0].buffer_ptr
    frame.make_writable()
    if frame.planes[0].buffer_ptr == address:
        return
    del _loans[id(frame)]
    loan.frame = holder
    for writer in filter(None, (reference() for reference in loan.writers)):
        writer._become_copy_of(frame)
