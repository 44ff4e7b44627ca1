"""What every operator promises about its inputs and `out`, whatever their place in memory."""

import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pixlane as px
from arrays import VIEWS, WRITABLE_VIEWS, cropped, noise, stored_in
from fuzz.memory import guarded_bytes
from jobs import EXAMPLES, Job, as_out, cpu_settings, parts
from reference import assert_same
from strategies import JOBS, pick

each_kind = pytest.mark.parametrize("kind", JOBS)
each_example = pytest.mark.parametrize("job", EXAMPLES.values(), ids=EXAMPLES)


@each_kind
@given(data=st.data())
def test_any_view_in_and_out(kind, data):
    job = data.draw(JOBS[kind])
    expected = job.run()
    viewed = job.on(*(VIEWS[data.draw(pick(list(VIEWS)))](x) for x in job.arrays))
    job.assert_gives(viewed.run(), expected)
    out = [WRITABLE_VIEWS[data.draw(pick(list(WRITABLE_VIEWS)))](np.ones_like(x)) for x in parts(expected)]
    viewed.run(out=as_out(out))
    job.assert_gives(as_out(out), expected)


@each_example
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_each_view_as_input(job, view):
    viewed = job.on(*map(view, job.arrays))
    job.assert_gives(viewed.run(), job.run())
    for after, before in zip(viewed.arrays, job.arrays, strict=True):
        np.testing.assert_array_equal(after, before)


@each_example
@pytest.mark.parametrize("view", WRITABLE_VIEWS.values(), ids=WRITABLE_VIEWS)
def test_each_view_as_out(job, view):
    expected = job.run()
    out = [view(np.ones_like(x)) for x in parts(expected)]
    returned = job.run(out=as_out(out))
    assert all(a is b for a, b in zip(parts(returned), out, strict=True))
    job.assert_gives(returned, expected)


@each_example
@pytest.mark.parametrize("axis", range(4))
def test_a_broadcast_input(job, axis):
    first, *rest = job.arrays
    repeated = np.broadcast_to(first.take([0], axis), first.shape)
    job.assert_gives(job.on(repeated, *rest).run(), job.on(repeated.copy(), *rest).run())


@each_kind
@given(data=st.data())
def test_nothing_around_out_is_written(kind, data):
    job = data.draw(JOBS[kind])
    out = [cropped(x, range(x.ndim)) for x in parts(job.run())]
    frames = [x.base.copy() for x in out]
    job.run(out=as_out(out))
    job.assert_gives(tuple(x.base for x in out), tuple(frames))


def between_guard_pages(x, at_end):
    """A copy that touches a page which it is fatal to read or write."""
    memory = guarded_bytes(x.nbytes)
    start = (memory.size - x.nbytes) * at_end
    return stored_in(memory[start : start + x.nbytes].view(x.dtype).reshape(x.shape), x)


@pytest.mark.cpu_only
@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@each_kind
@given(data=st.data())
def test_no_byte_beyond_an_array_is_touched(kind, data):
    job = data.draw(JOBS[kind])
    expected = job.run()
    for at_end in (False, True):
        guarded = job.on(*(between_guard_pages(x, at_end) for x in job.arrays))
        for isa in px.info()["isas"]:
            out = as_out([between_guard_pages(np.ones_like(x), at_end) for x in parts(expected)])
            with cpu_settings(isa):
                job.assert_gives(guarded.run(out=out), expected)


@pytest.mark.cpu_only
@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize("at_end", [False, True])
def test_bgr_views_of_every_length_stay_within_their_array(dtype, at_end, thorough):
    for width in [*range(1, 140, 1 if thorough else 11), 1400, 2801]:
        rgb = noise((2 + 400 // width, width + 1, 3), dtype)
        bgr = between_guard_pages(rgb, at_end)[..., ::-1]
        for view in bgr, bgr[:, 1:] if at_end else bgr[:, :-1]:
            clean = view.copy()
            expected = px.multiply(clean, clean)
            for isa in px.info()["isas"]:
                with cpu_settings(isa):
                    assert_same(px.multiply(view, view), expected)
                    assert_same(px.multiply(view, clean), expected)


@each_example
@pytest.mark.parametrize("shift", [0, 64, -64])
def test_out_may_overlap_an_input(job, shift):
    expected = job.run()
    for overlapped, x in enumerate(job.arrays):
        memory = np.zeros(x.nbytes + parts(expected)[0].nbytes + 128, np.uint8)
        inside, out = (
            np.ndarray(like.shape, like.dtype, memory, offset)
            for like, offset in [(x, 64), (parts(expected)[0], 64 + shift)]
        )
        arrays = [stored_in(inside, x) if i == overlapped else other for i, other in enumerate(job.arrays)]
        outs = as_out([out, *map(np.empty_like, parts(expected)[1:])])
        job.assert_gives(job.on(*arrays).run(out=outs), expected)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_multiplying_in_place(dtype, widths):
    for n in widths:
        x = noise((n, n), dtype)
        for other in (lambda y: y, lambda y: y[0], lambda y: y.T, lambda y: y[::-1]):
            y = x.copy()
            assert_same(px.multiply(y, other(y), scale=2**-6, out=y), px.multiply(x, other(x), scale=2**-6))


@each_example
def test_an_empty_batch(job):
    job.assert_gives(job.on(*(x[:0] for x in job.arrays)).run(), as_out([x[:0] for x in parts(job.run())]))


@each_example
def test_memory_maps_and_buffers(job, tmp_path):
    maps = [
        stored_in(np.memmap(tmp_path / str(i), x.dtype, "w+", shape=x.shape), x)
        for i, x in enumerate(job.arrays)
    ]
    for arrays in (maps, map(memoryview, job.arrays)):
        result = job.on(*arrays).run()
        assert all(type(x) is np.ndarray for x in parts(result))
        job.assert_gives(result, job.run())


@pytest.mark.peers
@each_example
def test_torch_tensors(job):
    import torch

    job.assert_gives(job.on(*map(torch.from_numpy, job.arrays)).run(), job.run())


@pytest.mark.peers
@pytest.mark.parametrize(
    ("dtype", "write"),
    [
        ("uint8", lambda x, out: px.resize(x, (4, 6), out=out)),
        ("uint8", lambda x, out: px.resize(x, (4, 6), out=px.Frame(out, "rgb"))),
        ("bfloat16", lambda x, out: px.preprocess(x, (4, 6), out_layout="NHWC", out=out[None])),
    ],
)
def test_autograd_notices_that_out_was_overwritten(dtype, write):
    import torch

    image, saved = noise((8, 8, 3), np.uint8), torch.ones((4, 6, 3), dtype=getattr(torch, dtype))
    weights = torch.ones(saved.shape, requires_grad=True)
    loss = (weights * saved).sum()
    write(image, saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        write(image, out := torch.empty_like(saved))
    assert out.equal(saved)
    if saved.is_floating_point():
        with pytest.raises(TypeError, match="out requires a gradient"):
            write(image, saved.requires_grad_())


@pytest.mark.peers
@pytest.mark.parametrize("mode", ["L", "RGB", "F", "I;16"])
def test_pillow_images(mode):
    from PIL import Image

    image = Image.fromarray(noise((20, 30), np.uint8)).convert(mode)
    assert_same(px.resize(image, (9, 11)), px.resize(np.asarray(image), (9, 11)))
    assert_same(px.preprocess([image], (9, 11), scale=1), px.preprocess(np.asarray(image), (9, 11), scale=1))


@pytest.mark.peers
def test_palette_entries_are_never_blended():
    from PIL import Image

    image = Image.fromarray(noise((20, 30, 3), np.uint8)).convert("P")
    with pytest.raises(ValueError, match="palette"):
        px.resize(image, (9, 11))
    nearest = {"size": (9, 11), "interpolation": "nearest"}
    assert_same(px.resize(image, **nearest), px.resize(np.asarray(image), **nearest))


SPATIAL = {
    "resize": lambda x, **options: px.resize(x, (50, 70), **options),
    "upsample": px.upsample,
    "max_pool": lambda x, **options: px.max_pool(x, 2, **options),
}


@pytest.mark.cpu_only
@pytest.mark.parametrize("function", SPATIAL.values(), ids=SPATIAL)
def test_channels_last_memory_gives_a_channels_last_result(function):
    x = noise((2, 20, 30, 8), np.float32).transpose(0, 3, 1, 2)
    assert function(x, layout="NCHW").transpose(0, 2, 3, 1).flags.c_contiguous
    assert function(x.copy(), layout="NCHW").flags.c_contiguous


@pytest.mark.cpu_only
@pytest.mark.parametrize("function", SPATIAL.values(), ids=SPATIAL)
@pytest.mark.parametrize("view", ["cropped", "channels last"])
def test_cropped_and_channels_last_inputs_are_not_copied(function, view):
    x = VIEWS[view](np.ones((1, 8, 200, 200), np.float32))
    out = function(x, layout="NCHW")
    tracemalloc.start()
    try:
        function(x, layout="NCHW", out=out)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < x.nbytes / 20


@pytest.mark.cpu_only
def test_offsets_past_2_to_the_31():
    x = np.zeros((3, 46_000, 16_000), np.uint8)  # only the pages that are written take memory
    x[2, 45_000:45_002] = 200
    rows = x[:, ::1000]
    for interpolation in ("nearest", "bilinear"):
        result = px.resize(x, (46, 16), layout="CHW", interpolation=interpolation, sampling="top_left")
        assert_same(result, rows[..., ::1000])
    values, indices = px.max_pool(x, 1, stride=1000, layout="CHW", return_indices=True)
    assert (values[2, 45, 15], indices[2, 45, 15]) == (200, (2 * 46_000 + 45_000) * 16_000 + 15_000)
    assert_same(px.multiply(rows, 0.5), rows // 2)


@pytest.mark.cpu_only
def test_a_side_of_2_to_the_24():
    x = np.zeros((1, 2**24), np.uint8)
    x[0, [2**24 // 6, 2**23, 2**24 * 5 // 6]] = 1, 2, 3
    assert px.resize(x, (1, 3), interpolation="nearest").tolist() == [[1, 2, 3]]
    assert px.resize(x.T, (3, 1), interpolation="nearest").tolist() == [[1], [2], [3]]


def test_three_axes_with_few_in_the_last_are_a_photograph():
    for channels in (1, 2, 3, 4):
        Job("resize", noise((6, 7, channels), np.uint8), size=(3, 9)).check()
