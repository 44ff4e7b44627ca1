"""Configure, validate and run: what all operator classes share."""

import copy
import functools
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn

from .. import _native
from . import devices
from .arguments import refusal
from .hardware import DeviceError
from .options import Options
from .recipes import OperatorRecipe
from .signatures import Array, HostArray
from .tensor import TensorInfo

# An operator needs a runner for each place where its arrays lie, and for each rank of its data.
_MOST_RUNNERS = 16


@dataclass(frozen=True)
class Status:
    """The verdict of an operator's ``validate``, which is true if the arguments are accepted.

    Attributes
    ----------
    reason : str
        The message that the constructor would raise, or empty.
    """

    reason: str = ""

    def __bool__(self) -> bool:
        return not self.reason


def as_info(name: str, info: object) -> TensorInfo:
    if not isinstance(info, TensorInfo):
        raise TypeError(refusal(name, "a TensorInfo, such as TensorInfo.of(array)", info))
    return info


class Operator:
    """An operator checks its arguments and builds its tables once, for tensors of one shape and dtype.

    It is immutable, can be pickled, and may be called from many threads at once.
    """

    _family: ClassVar[str]  # This names the family of kernels that it takes, or several.
    _recipe: OperatorRecipe
    _runners: _native.RunnerCache
    _infos: tuple[Any, ...]
    _arguments: dict[str, Any]

    def _configure(self, kind: type[Options], infos: tuple[Any, ...], device: Any, **options: Any) -> None:
        checked, device = kind(**options), devices.resolve(device)
        recipe = OperatorRecipe(checked, tuple(map(as_info, checked.names_of(len(infos)), infos)), device)
        vars(self).update(_recipe=recipe, _runners=_native.RunnerCache(_MOST_RUNNERS, sys.maxsize))
        # The options are copied, so that a pickle stays right if the caller later changes a list among them.
        vars(self).update(_infos=infos, _arguments=copy.deepcopy(options) | {"device": device})

    def __call__(
        self, *arrays: Array | HostArray | Sequence[Array | HostArray], out: Array | HostArray | None = None
    ) -> Array:
        """Run on arrays of the configured shapes and dtypes, into `out` if it is given."""
        return self._runners.call(self._recipe, arrays, out, ())

    @classmethod
    def validate(cls, *arguments: Any, **options: Any) -> Status:
        """Say whether the constructor accepts these arguments, and if not, why."""
        try:
            cls(*arguments, **options)
        except (TypeError, ValueError, MemoryError, DeviceError) as error:
            return Status(str(error) or repr(error))
        return Status()

    @classmethod
    def available_kernels(cls) -> list[str]:
        """List the kernels that this operator can use on this machine."""
        return [name for family in cls._family.split() for name in devices.kernels(family)]

    @property
    def output_info(self) -> TensorInfo:
        """The description of the result."""
        info: TensorInfo = self._recipe.runner.plan.outputs[0]
        return info

    @property
    def kernel(self) -> str:
        """The name of the kernel chosen for C-contiguous host arrays."""
        return self._recipe.runner.kernel

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} is immutable: configure a new one")

    __delattr__ = __setattr__

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **self._arguments), self._infos

    def __repr__(self) -> str:
        return f"<{type(self).__name__} to {self.output_info}, kernel {self.kernel}>"
