from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, Literal, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._core.plans import ChromaPlanes, Colours, Data, Filter, Fitting, Infos, Pair, Plan, Ratio, Sink
from ._core.signatures import Array, HostArray
from ._core.tensor import TensorInfo
from ._gpu.stream import Stream
from ._gpu.tasks import Task
from ._gpu.views import View

_T = TypeVar("_T")
_Boxes: TypeAlias = NDArray[np.float64]
_Reals: TypeAlias = NDArray[np.float64]
_Shape: TypeAlias = tuple[int, ...]
_Plane: TypeAlias = tuple[int, int, tuple[int, ...], tuple[int, ...]]

SIZE_BITS: int
ARITHMETICS: tuple[str, ...]
CONVERSIONS: tuple[str | None, ...]
TRANSFERS: tuple[str, ...]
LOCAL_BYTES: int
MOST_BUFFERS: int
SUM_BLOCK: int
SUBPIXELS: int
ACTIVATIONS: tuple[str, ...]

def isas() -> list[str]: ...
def features(name: str) -> list[str]: ...
def use_isa(name: str, masked: set[str]) -> None: ...
def kernels(family: str) -> list[str]: ...
def active_isa() -> str: ...
def set_threads(threads: int) -> None: ...
def get_threads() -> int: ...
def check_outs(outs: tuple[NDArray[Any], ...]) -> None: ...
def overlaps_itself(shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int) -> bool: ...
def view_of_arrow(capsule: object, shape: tuple[int, ...]) -> NDArray[np.uint8]: ...
def free_recycled() -> None: ...
def mark_written(x: object) -> None: ...
def copy_into(target: NDArray[Any], source: NDArray[Any]) -> None: ...
def place(
    fitting: Fitting, height: int, width: int, box: NDArray[np.float64] | None = None
) -> tuple[Pair, Pair, Pair, tuple[float, ...]]: ...
def holds_only_numbers(nest: object, depth: int) -> bool: ...
def check_box_range(name: str, boxes: _Boxes) -> None: ...
def check_one_box(boxes: _Boxes) -> None: ...
def check_merged_count(maps: int) -> None: ...
def map_coordinates(
    rows: NDArray[Any], columns: int, numbers: NDArray[np.float64], backwards: bool, bounds: Any
) -> None: ...

class PlaneLayout:
    info: TensorInfo
    stored: Pair | None
    size: Pair
    planes: tuple[_Plane, ...]
    stored_planes: tuple[_Plane, ...]
    def __init__(
        self,
        info: Any,
        stored: Pair | None,
        planes: tuple[_Plane, ...],
        stored_planes: tuple[_Plane, ...],
        conversion: Resampling | None,
    ) -> None: ...

class StoredImage:
    _arrays: tuple[Any, ...]
    _layout: PlaneLayout
    _is_untagged: bool
    def __init__(self, arrays: tuple[Any, ...], layout: PlaneLayout) -> None: ...
    def _over(self, arrays: Iterable[Any]) -> Self: ...  # Frame defines this.

class Resampling:
    filter: Filter
    sink: Sink
    colours: Colours | None
    is_unrounded: bool
    def __init__(
        self,
        dtype: np.dtype[Any],
        channels: int,
        filter: Filter,
        fitting: Fitting,
        ratios: Sequence[Ratio],
        sink: Sink,
        colours: Colours | None = None,
        chroma: ChromaPlanes | None = None,
    ) -> None: ...

class Warping:
    border_pixel: NDArray[Any]
    dtype: np.dtype[Any]
    filter: Filter
    sink: Sink
    colours: Colours | None
    bias: int
    def __init__(
        self, border_pixel: NDArray[Any], filter: Filter, size: Pair, sink: Sink, colours: Colours | None
    ) -> None: ...

class StoredTransform:
    _size: Pair | None
    _made_by: tuple[Any, ...]
    _items: int | None
    _has_maps: bool

def transform_from_matrix(kind: type[_T], matrix: _Reals, inverse: bool) -> _T: ...
def transform_from_quads(kind: type[_T], corners: _Reals, fitting: Fitting, fit: object) -> _T: ...
def transform_from_rotated(kind: type[_T], boxes: _Reals, fitting: Fitting, fit: object) -> _T: ...
def transform_from_points(kind: type[_T], points: _Reals, template: _Reals) -> _T: ...
def transform_from_maps(kind: type[_T], x: NDArray[Any], y: NDArray[Any], fitting: Fitting | None) -> _T: ...
def inverse_transform(given: _T) -> _T: ...
def maps_of(transform: StoredTransform) -> tuple[NDArray[np.float32], NDArray[np.float32], Pair]: ...
def matrices_of(transform: StoredTransform) -> _Reals: ...
def transform_points(transform: StoredTransform, rows: NDArray[Any], backwards: bool) -> None: ...

class Tables:
    corner: Pair
    kept: Pair
    arithmetic: str
    vertical_first: bool
    saturates: bool
    types: tuple[np.dtype[Any], np.dtype[Any], np.dtype[Any]]
    def __init__(
        self,
        resampling: Resampling,
        height: int,
        width: int,
        box: NDArray[np.float64] | None = None,
    ) -> None: ...
    def axis(self, name: str) -> dict[str, Any]: ...

class ImageGroup:
    resampling: Resampling
    reach: int
    buffers: list[Any]

class PackedGroup:
    tiles: int
    kind: bytes

def kind_fields(kind: bytes) -> dict[str, Any]: ...

class ImagePacker:
    groups: list[ImageGroup]
    def __init__(self, runner: Runner, planes: Sequence[Any], boxes: _Boxes | None, items: int) -> None: ...
    def pack(self, use: str, loads_packs: bool) -> tuple[NDArray[np.uint8], list[PackedGroup]]: ...

class Runner:
    plan: Any
    nbytes: int
    @property
    def kernel(self) -> str: ...
    def outputs(self, arrays: tuple[Any, ...], data: Data) -> Infos: ...
    def prepare(self) -> None: ...
    def run(self, arrays: tuple[Any, ...], data: Data, out: Any) -> Any: ...

class WarpRunner(Runner):
    def describe(self, views: Sequence[_T]) -> tuple[list[tuple[_T, _T, _T]], list[tuple[int, ...]]]: ...
    def pack(
        self, transform: StoredTransform, geometries: list[tuple[int, ...]]
    ) -> tuple[NDArray[np.uint8], list[tuple[int, ...]]]: ...

class ScoreRunner(Runner):
    def items(self, data: Data) -> int: ...

class ArgmaxRunner(ScoreRunner): ...

class ThresholdRunner(ScoreRunner):
    def bounds(self, data: Data) -> NDArray[np.int32] | None: ...

class OverlayRunner(Runner):
    def colours_by_label(self, data: Data) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]: ...

class ComposeRunner(Runner):
    def paints(self, data: Data) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]: ...
    def background_colour(self, data: Data) -> NDArray[np.uint8]: ...

def check_frame_as_out(frame: StoredImage, sources: tuple[Any, ...]) -> None: ...
def runner(plan: Plan) -> Runner: ...

class Memo(Generic[_T]):
    def __init__(self, most_values: int) -> None: ...
    def find(self, arguments: tuple[Any, ...]) -> _T | None: ...
    def add(self, arguments: tuple[Any, ...], value: _T) -> _T: ...

class Recipe: ...

class RunnerCache:
    def __init__(self, most_runners: int, most_bytes: int) -> None: ...
    def call(
        self, recipe: Recipe, arrays: tuple[Any, ...], out: Array | HostArray | None, data: Data
    ) -> Array: ...

class FunctionCache:
    nbytes: int
    def __init__(self, make_recipe: Callable[..., Recipe], most_runners: int, most_bytes: int) -> None: ...
    def clear(self) -> None: ...
    def call(
        self,
        arguments: tuple[Any, ...],
        arrays: tuple[Any, ...],
        out: Array | HostArray | None,
        data: Data = (),
    ) -> Array: ...

class DeviceView:
    base_data: Any
    offset: int
    shape: _Shape
    strides: _Shape
    dtype: np.dtype[Any]
    size: int
    def __init__(
        self, base_data: Any, offset: int, shape: _Shape, strides: _Shape, dtype: np.dtype[Any]
    ) -> None: ...
    def _replace(self, *, offset: int = ..., shape: _Shape = ..., strides: _Shape = ...) -> DeviceView: ...

class Pointer:
    owner: Any
    address: int
    def __init__(self, owner: Any, address: int) -> None: ...

class CudaView(DeviceView):
    base_data: Pointer
    ordinal: int
    is_writable: bool
    def __init__(
        self,
        owner: Any,
        address: int,
        ordinal: int,
        shape: _Shape,
        strides: _Shape,
        dtype: np.dtype[Any],
        is_writable: bool = True,
    ) -> None: ...

def device_planes(frame: StoredImage, as_stored: bool = False) -> list[DeviceView]: ...
def stored_arrays(arrays: Sequence[Any]) -> list[Any]: ...
def task_sources(task: Task, arrays: Sequence[Any]) -> list[View]: ...
def run_into_new(task: Task, arrays: Sequence[Any], data: Data, outputs: Infos) -> list[View]: ...

class DeviceRunner:
    cpu: Runner
    tasks: dict[Stream, Task]
    def __init__(self, cpu: Runner) -> None: ...
    def run(self, arrays: tuple[Any, ...], data: Data, out: Any) -> Any: ...
    def run_sized(self, arrays: tuple[Any, ...], data: Data, outputs: Infos, out: Any) -> Any: ...

class PackedImages:
    nbytes: int
    def __init__(
        self, stream: Stream, cpu: Runner, use: Literal["items", "pixels"], specialised: bool
    ) -> None: ...
    def block_for(self, sources: Sequence[View], data: Data) -> DeviceView: ...
    def launch(
        self,
        sources: Sequence[View],
        data: Data,
        target: View,
        items: int,
        launch_for: Callable[[ImageGroup, PackedGroup, _Shape], Launcher],
    ) -> None: ...

class Launcher:
    def __init__(
        self,
        kernel: Callable[[int, list[Any]], None],
        tables: list[Any],
        job: bytes,
        size: int,
        items_in_group: int,
    ) -> None: ...
    def __call__(self, views: Sequence[View], others: Sequence[Any] = (), size: int = 0) -> None: ...
    def enqueue(self, arguments: list[Any], size: int) -> None: ...

class CudaKernel:
    group_size: int
    def __init__(
        self,
        launch: Callable[..., Any],
        check: Callable[[Any], Any],
        function: Any,
        group_size: int,
        stream: Any,
    ) -> None: ...
    def __call__(self, groups: int, arguments: list[Any]) -> None: ...
