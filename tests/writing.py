"""A call whose `out` is a frame, as a value that can be run in any memory and held to the reference."""

from dataclasses import replace

import numpy as np

import pixlane as px
from frames import FILLER, Shot, as_argument, shot
from jobs import Job
from reference import assert_same, compose
from reference.frames import DEEP_STEPS, SUBSAMPLING

# A bilinear filter of bytes is this close to exact.
FILTER_ERROR = 0.6


def samples_in(planes, target):
    """The inverse of `Shot.planes_in_memory`. It also checks the bytes that are no samples."""
    format, (first, *others) = target.format, planes
    if format not in SUBSAMPLING:
        assert len(format) != 4 or format == "gray" or (first[..., 3] == 255).all()
        return [first] if format == "gray" else [first[..., format.index(name)] for name in "rgb"]
    if format in ("yuyv", "uyvy"):
        luma, chroma = np.moveaxis(first, 2, 0)[:: 1 if format == "yuyv" else -1]
        width = target.samples[0].shape[1]
        assert (luma[:, width:] == FILLER).all()
        return [luma[:, :width], chroma[:, ::2], chroma[:, 1::2]]
    others = list(np.moveaxis(others[0], 2, 0)) if format.startswith("nv") else others
    return [first, *others[:: -1 if format in ("nv21", "yv12") else 1]]


def target_for(size, format, **keywords):
    """A frame of noise with that upright size."""
    return shot(format, size[:: -1 if keywords.get("rotate", 0) % 180 else 1], 99, **keywords)


def in_rgb(pixels, source):
    """Pixels or colours in the source's order, as RGB."""
    return pixels[..., ::-1] if getattr(source, "to", "rgb") == "bgr" else pixels


class Writing(Job):
    def __init__(self, function, target, *arrays, **options):
        super().__init__(function, *arrays, **options)
        self.target = target

    def __repr__(self):
        return f"{super().__repr__()} into {self.target}"

    def on(self, *arrays, **options):
        return Writing(self.function, self.target, *arrays, **self.options | options)

    def write(self, planes, run=None, **options):
        """Writes to those planes of the target's form, and returns their samples."""
        frame = replace(self.target, data=tuple(planes)).frame()
        assert (run or self.run)(out=frame, **options) is frame
        return [np.array(plane) for plane in samples_in(planes, self.target)]

    def samples(self, **options):
        return self.write([plane.copy() for plane in self.target.data], **options)

    def converted(self, source):
        """What a plain resize makes of a source, which that call's own check answers for."""
        return Writing("resize", self.target, source, size=self.target.shape[:2]).check()

    def colours(self, colours):
        """What a flat image of each colour becomes, for each plane."""
        rgb = in_rgb(np.asarray(colours, np.uint8), self.arrays[0])[None]
        keywords = {"matrix": self.target.matrix, "color_range": self.target.color_range}
        flat = target_for((1, rgb.shape[1]), "i444" if self.target.matrix else self.target.format, **keywords)
        return [plane[0] for plane in Writing("resize", flat, rgb, size=flat.shape[:2]).check()]

    def check(self):
        samples = self.samples()
        with self.named_on_failure():
            if self.function == "resize":
                self.check_resize(samples)
            else:
                expected = self.painted() if self.function == "overlay" else self.blended()
                self.assert_gives(tuple(samples), tuple(expected))
        return samples

    def check_resize(self, samples):
        (source,), target = self.arrays, self.target
        is_plain = isinstance(source, Shot) and source.to != "gray" and source.transfer == "sdr"
        colours = is_plain and target.matrix and (source.matrix, source.color_range)
        if colours == (target.matrix, target.color_range) and not self.options.get("like"):
            return self.check_planes(samples)
        image = np.atleast_3d(self.run())
        image = np.moveaxis(image, 0, 2) if self.options.get("layout") == "CHW" else image
        return compose.check_encoded(samples, in_rgb(image, source), target)

    def check_planes(self, samples):
        """Luma is resized as a grey image is. Chroma is checked for a bilinear stretch."""
        (source,), target = self.arrays, self.target
        written, level = replace(target, samples=samples).planes(), self.options.get("border_value", 0)
        luma, unit = source.planes()[0].values, DEEP_STEPS.get(source.format, 1)
        gain = 1 / unit * (255 / source.largest if source.color_range == "full" else 1)
        padding = round(int(self.colours([[level]])[0][0]) / gain)
        resized = px.resize(luma, **self.options | {"border_value": padding})
        if unit == 1:
            assert_same(written[0].values, resized)
        compose.assert_near(written[0].values, resized * gain, 0.5 + gain / 2 * (unit > 1))
        if self.options.keys() <= {"size", "box", "border_value"}:
            expected = compose.chroma_between(source, target, self.options.get("box"))
            for plane, exact in zip(written[1:], expected, strict=True):
                known, levels = ~np.isnan(exact), 128 + (exact - 128 * unit) * gain
                compose.assert_near(plane.values[known], levels[known], FILTER_ERROR + 0.05 * (unit > 1))

    def painted(self):
        (image, labels), palette = self.arrays, np.asarray(self.options["palette"])
        alphas = np.rint(255 * np.broadcast_to(self.options.get("alpha", 0.5), len(palette)))
        numbers = labels.astype(np.int64)
        numbers = np.where((numbers >= 0) & (numbers < len(palette)), numbers, len(palette))
        colours = self.colours(np.pad(palette, [(0, 1), (0, 0)]))
        over = [compose.as_stored(plane[numbers], self.target) for plane in colours]
        return compose.mixed_planes(over, self.converted(image), np.append(alphas, 0)[numbers], self.target)

    def blended(self):
        foreground, background, matte = self.arrays
        over = self.converted(foreground)
        if isinstance(background, Shot):
            under = self.converted(background)
        elif np.ndim(background) > 1:
            under = self.converted(in_rgb(np.atleast_3d(background), foreground))
        else:
            under = [plane[0] for plane in self.colours(np.reshape(background, (1, -1)))]
        weights = px.resize(compose.matte_bytes(matte), self.target.shape[:2], box=self.options.get("box"))
        return compose.mixed_planes(over, under, weights, self.target)

    def run_operator(self, out):
        infos = [x.frame().info if isinstance(x, Shot) else px.TensorInfo.of(x) for x in self.arrays]
        options = {name: value for name, value in self.options.items() if name not in self.data()}
        operator = getattr(px, self.function.title())(*infos, **options)
        return operator(*map(as_argument, self.arrays), **self.data(), out=out)
