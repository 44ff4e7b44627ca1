"""Models that take every image at one size, as NCHW."""

import numpy as np

from .._core.arguments import brief, refusal
from .._resample.fit import Fit
from .batch import Batch, Geometry, Image, Layout, Outputs, integers
from .config_values import before_crop, mean_and_std, positive
from .settings import Settings


class Fixed(Layout):
    def __init__(self, size: tuple[int, int], fit: Fit) -> None:
        self.size, self.fit = size, fit

    def geometry(self) -> Geometry:
        return self.size, self.fit

    def __call__(self, batch: Batch) -> Outputs:
        return {"pixel_values": batch.write(batch.images, self.size, fit=self.fit)}


class Cropped(Fixed):
    """transformers' default steps: a stretch or a resize of the shorter side, and perhaps a centre crop."""

    def __init__(self, settings: Settings) -> None:
        settings.require(do_resize=True)
        if settings.is_on("use_square_size"):
            raise ValueError(
                "use_square_size differs between releases: give size a height and a width instead"
            )
        super().__init__(*self.read_geometry(settings))
        if settings.is_on("do_pad") and settings["pad_size"] and settings.sides("pad_size") != self.size:
            raise ValueError(
                refusal("pad_size", f"null, or the result's size {self.size}", settings["pad_size"])
            )

    def read_geometry(self, settings: Settings) -> Geometry:
        if not settings.is_on("do_center_crop"):
            return settings.fixed_size(), Fit("stretch")
        edge, size = settings.shortest_edge(), settings.sides("crop_size")
        cover = (edge, edge) if edge else settings.sides("size")
        if size[0] > cover[0] or size[1] > cover[1]:
            raise ValueError(
                refusal("crop_size", f"within size {brief(settings['size'])}", settings["crop_size"])
            )
        return size, Fit("crop" if edge else "stretch", anchor="center_floor", cover=cover)


class Stretched(Cropped):
    """These processors ignore do_center_crop, so a config that asks for it is refused."""

    def read_geometry(self, settings: Settings) -> Geometry:
        settings.require(do_center_crop=False)
        return super().read_geometry(settings)


class ConvNext(Cropped):
    STRETCHES_FROM = 384

    def read_geometry(self, settings: Settings) -> Geometry:
        settings.require(do_center_crop=False)
        if (edge := settings.shortest_edge()) is None:
            raise ValueError(refusal("size", f"a shortest_edge for {settings.owner}", settings["size"]))
        if edge >= self.STRETCHES_FROM:
            return (edge, edge), Fit("stretch")
        return (edge, edge), Fit("crop", anchor="center_floor", cover=before_crop(edge, settings["crop_pct"]))


class DinoV3(Cropped):
    def __init__(self, settings: Settings) -> None:
        settings.require(do_rescale=True)  # That step is what makes floats of the image before it is resized.
        super().__init__(settings)


class RTDetr(Stretched):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.has_mask = settings.is_on("do_pad")

    def __call__(self, batch: Batch) -> Outputs:
        mask = {"pixel_mask": np.ones((len(batch.images), *self.size), np.int64)} if self.has_mask else {}
        return super().__call__(batch) | mask


class Sam2(Cropped):
    def __call__(self, batch: Batch) -> Outputs:
        return super().__call__(batch) | {"original_sizes": integers(batch.sizes)}


class Llava(Cropped):
    """With do_pad, an image is first centred on a square of the mean colour."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.background = None
        if settings.is_on("do_pad"):
            self.background = [
                int(255 * level) for level in mean_and_std(settings, "image_mean", "image_std", 3)["mean"]
            ]
            if not all(0 <= level <= 255 for level in self.background):
                raise ValueError(refusal("image_mean", "from 0 to 1 with do_pad", settings["image_mean"]))

    def geometry(self) -> Geometry:
        if self.background:
            raise ValueError("with do_pad it pads an image before it resizes it")
        return super().geometry()

    def __call__(self, batch: Batch) -> Outputs:
        if not self.background:
            return super().__call__(batch)
        values = batch.new(len(batch.images), batch.channels, *self.size)
        for at, image in enumerate(batch.images):
            square = batch.on_square(image, self.background)
            batch.write(square, self.size, values[at : at + 1], fit=self.fit)
        return {"pixel_values": values}


class Gemma3(Stretched):
    """With pan and scan, each oblong image is followed by parts of it that are nearly square."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.scans = settings.is_on("do_pan_and_scan")
        if self.scans:
            # Checkpoints leave these null, and Gemma3Processor then passes the following values.
            for key, value in (("min_crop_size", 256), ("max_num_crops", 4), ("min_ratio_to_activate", 1.2)):
                if settings[f"pan_and_scan_{key}"] is None:
                    settings[f"pan_and_scan_{key}"] = value
            self.least_side = settings.count("pan_and_scan_min_crop_size")
            self.most_parts = settings.count("pan_and_scan_max_num_crops")
            key = "pan_and_scan_min_ratio_to_activate"
            self.least_aspect = positive(key, settings[key])

    def geometry(self) -> Geometry:
        if self.scans:
            raise ValueError("with do_pan_and_scan it makes several results of an image")
        return super().geometry()

    def parts_of(self, image: Image) -> list[Image]:
        short, long = sorted(image.shape[:2])
        if not self.scans or long / short < self.least_aspect:
            return []
        count = min(max(min(int(long / short + 0.5), long // self.least_side), 2), self.most_parts)
        length = -(-long // count)
        if min(length, short) < self.least_side:
            return []
        # A part is cut out before it is resized, so its filter must not reach into its neighbours.
        array = np.asarray(image)
        return np.split(array, range(length, count * length, length), int(array.shape[1] == long))  # type: ignore[return-value]

    def __call__(self, batch: Batch) -> Outputs:
        each = [[image, *self.parts_of(image)] for image in batch.images]
        return {
            "pixel_values": batch.write([view for views in each for view in views], self.size),
            "num_crops": integers([len(views) - 1 for views in each]),
        }
