#include "sink.h"

#include "patches.h"
#include "store.h"

/* Only a few rows of a frame are converted at a time, so that the stores to memory overlap the arithmetic. */
enum { CONVERTED_ROWS = 2 };
static bool has_patches(const px_sink *sink) { return sink->spec->patching.side; }

static bool is_frame(const px_sink *sink) { return sink->format.layout >= PX_FRAME; }

/* Says whether an array's pixels are already as the target holds them. */
static bool stores_as_is(const px_sink *sink) {
    if (sink->normalising != PX_UNCHANGED || has_patches(sink)) return false;
    if (sink->layout == PX_INTERLEAVED) return !sink->planar_target && px_is_dense(&sink->pixels);
    return sink->planar_target && !sink->pixels.swapped;
}

static void prepare_conversion(px_sink *sink) {
    const px_colours *given = sink->format.colours;
    sink->colours = *given;
    sink->conversion = (px_frame_rows){.packed = !sink->planar_target,
                                       .paired = sink->format.layout == PX_PAIRED_FRAME,
                                       .swapped = sink->spec->swap_rb};
    for (int i = 0; i < 2; i++)
        sink->conversion.spare_bits[i] = sink->format.raised[i] ? 0 : given->spare_bits;
    sink->convert =
        given->transfer ? sink->kernels->image.tone_map : sink->kernels->image.convert_colours[given->deep];
    if (!sink->format.reversed) return;
    for (int i = 0; i < 2; i++)
        sink->colours.own[i] = given->own[1 - i], sink->colours.green[i] = given->green[1 - i];
    sink->conversion.swapped ^= true, sink->colours.blue_first ^= true;
}

/* A frame's colours are converted into the target's own layout and order. */
static void describe_pixels(px_sink *sink) {
    const px_tile_format *f = &sink->format;
    const bool planar =
        is_frame(sink) ? sink->planar_target : f->layout != PX_INTERLEAVED || f->channels == 1;
    const ptrdiff_t width = (ptrdiff_t)px_width(f->type);
    sink->layout = f->layout == PX_ONE_PLANE ? PX_ONE_PLANE : planar ? PX_PLANAR : PX_INTERLEAVED;
    sink->pixels = (px_pattern){.width = (size_t)width,
                                .channels = f->layout == PX_ONE_PLANE ? 1 : f->channels,
                                .pixel_stride = planar ? width : (ptrdiff_t)f->channels * width,
                                .channel_stride = f->reversed && !is_frame(sink) ? -width : width,
                                .swapped = sink->spec->swap_rb && !f->swapped && f->layout <= PX_PLANAR};
}

/* The kernels may read one vector past the end of a row, or four past the chroma of a frame. */
static px_buffer reserve_rows(const px_sink *sink, size_t *scratch_bytes, size_t rows, size_t pixel_bytes) {
    return px_reserve_rows(scratch_bytes, rows,
                           sink->format.pixels * pixel_bytes +
                               (is_frame(sink) ? 4 : 1) * sink->kernels->vector_bytes);
}

static px_buffer reserve_pixels(const px_sink *sink, size_t *scratch_bytes, size_t rows) {
    return reserve_rows(sink, scratch_bytes, px_planes_of_pixels(sink) * rows,
                        (size_t)sink->pixels.pixel_stride);
}

static size_t frame_planes(const px_sink *sink) {
    return sink->colours.conversion == PX_LUMA ? 1 : sink->conversion.paired ? 2 : 3;
}

static size_t frame_pixel_bytes(const px_sink *sink, size_t plane) {
    return (plane && sink->conversion.paired ? 2 : 1) * px_sample_width(&sink->colours);
}

bool px_sink_init(px_sink *sink, const px_sink_spec *spec, const px_tile_format *format,
                  const px_image *target, size_t *scratch_bytes) {
    *sink = (px_sink){.kernels = px_active_kernels(),
                      .spec = spec,
                      .format = *format,
                      .planar_target = px_is_planar_target(spec, target)};
    PX_REQUIRE(format->layout != PX_ONE_PLANE || sink->planar_target);
    describe_pixels(sink);
    if (!format->pixels) return true;
    if (!px_choose_normalising(sink)) return false;
    if (is_frame(sink)) {
        prepare_conversion(sink);
        for (size_t i = 0; i < frame_planes(sink); i++)
            sink->tile[i] = reserve_rows(sink, scratch_bytes, format->rows, frame_pixel_bytes(sink, i));
        if (stores_as_is(sink)) return true;
        sink->converted =
            reserve_pixels(sink, scratch_bytes, has_patches(sink) ? format->rows : CONVERTED_ROWS);
    } else {
        if ((sink->direct = stores_as_is(sink))) return true;
        sink->tile[0] = reserve_pixels(sink, scratch_bytes, format->rows);
    }
    sink->longest_row = has_patches(sink) ? px_prepare_patches(sink, scratch_bytes) : format->pixels;
    return px_prepare_storing(sink, scratch_bytes);
}

void px_sink_free(px_sink *sink) {
    px_reader_free(&sink->reader), px_free(sink->gain), px_free(sink->levels);
}

size_t px_sink_bytes(const px_sink *sink) {
    return px_reader_bytes(&sink->reader) + px_allocated_bytes(sink->gain) + px_allocated_bytes(sink->levels);
}

void px_open_tile(const px_sink *sink, const px_image *target, px_tile *tile, char *scratch) {
    PX_REQUIRE(sink->direct ||
               (tile->region.rows <= sink->format.rows && tile->region.pixels <= sink->format.pixels));
    if (sink->direct)
        tile->planes[0] = px_target_at(sink, target, &tile->region);
    else if (!is_frame(sink))
        tile->planes[0] = px_pixels_in(sink, scratch, sink->tile[0], sink->format.rows);
    else
        for (size_t i = 0; i < frame_planes(sink); i++)
            tile->planes[i] = (px_view){scratch + sink->tile[i].offset, 0, 1, sink->tile[i].stride,
                                        (ptrdiff_t)frame_pixel_bytes(sink, i)};
}

/* Colours are converted straight into `target`, unless they are to be normalised on the way. */
static void write_frame(const px_sink *sink, const px_view *target, const px_tile *tile, bool normalises,
                        char *scratch) {
    const size_t rows = tile->region.rows, last = frame_planes(sink) - 1;
    const size_t planes = sink->planar_target ? sink->pixels.channels : 1;
    const px_view converted =
        normalises ? px_pixels_in(sink, scratch, sink->converted, CONVERTED_ROWS) : *target;
    px_frame_rows band = sink->conversion;
    band.pixels = tile->region.pixels, band.target_stride = converted.row_stride;
    band.luma_stride = tile->planes[0].row_stride, band.chroma_stride = tile->planes[last].row_stride;
    for (size_t c = 0; c < 3; c++) band.targets[c] = px_view_at(converted, c < planes ? c : 0, 0, 0).data;
    for (size_t y = 0; y < rows; y += band.count) {
        band.count = normalises ? PX_MIN(CONVERTED_ROWS, rows - y) : rows;
        band.luma = px_view_at(tile->planes[0], 0, y, 0).data;
        for (size_t i = 0; i < 2; i++)
            band.chroma[i] = px_view_at(tile->planes[PX_MIN(i + 1, last)], 0, y, 0).data;
        sink->convert(&sink->colours, &band);
        if (normalises)
            px_store_rows(sink, px_view_at(*target, 0, y, 0), converted, 0, band.count, band.pixels, scratch);
    }
}

void px_write_tile(const px_sink *sink, const px_image *target, const px_tile *tile, char *scratch) {
    if (sink->direct) return;
    const px_region *region = &tile->region;
    if (has_patches(sink)) {
        const px_view pixels = is_frame(sink)
                                   ? px_pixels_in(sink, scratch, sink->converted, sink->format.rows)
                                   : tile->planes[0];
        if (is_frame(sink)) write_frame(sink, &pixels, tile, false, scratch);
        px_store_patches(sink, target, region, pixels, scratch);
        return;
    }
    const px_view corner = px_target_at(sink, target, region);
    if (is_frame(sink))
        write_frame(sink, &corner, tile, sink->normalising != PX_UNCHANGED, scratch);
    else
        px_store_rows(sink, corner, tile->planes[0], px_target_channel(sink, region), region->rows,
                      region->pixels, scratch);
}

void px_pad(const px_sink *sink, const px_image *target, const px_region *region) {
    if (!region->rows || !region->pixels) return;
    if (has_patches(sink))
        px_pad_patches(sink, target, region);
    else
        px_pad_rows(sink, px_target_at(sink, target, region), px_target_channel(sink, region), region->rows,
                    region->pixels);
}

void px_pad_around(const px_sink *sink, const px_image *target, const px_region *image, const int32_t size[2],
                   size_t top, size_t bottom) {
    const size_t width = (size_t)size[1], below = image->y + image->rows, right = image->x + image->pixels;
    const uint64_t shares = PX_MAX(image->rows, 1);
    const size_t margins[2][2] = {{0, image->y}, {below, (size_t)size[0] - below}};
    for (int i = 0; i < 2; i++) {
        const size_t begin = (size_t)((uint64_t)margins[i][1] * top / shares),
                     end = (size_t)((uint64_t)margins[i][1] * bottom / shares);
        px_pad(sink, target,
               &(px_region){image->item, image->channel, margins[i][0] + begin, 0, end - begin, width});
    }
    if (!image->rows) return;
    px_region side = {image->item, image->channel, image->y + top, 0, bottom - top, image->x};
    px_pad(sink, target, &side);
    side.x = right, side.pixels = width - right;
    px_pad(sink, target, &side);
}
