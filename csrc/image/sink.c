#include "sink.h"

#include "patches.h"

/* Only a few rows of a frame are converted at a time, so that the stores to memory overlap the arithmetic. */
enum { CONVERTED_ROWS = 2 };
/* The rows of a narrower patch are too short for the kernels, so they are joined before they are stored. */
enum { WIDE_PATCH = 64 };

static bool has_patches(const px_sink *sink) { return sink->spec->patching.side; }
static bool joins_rows(const px_sink *sink) {
    return has_patches(sink) && sink->spec->patching.side < WIDE_PATCH;
}

static bool is_frame(const px_sink *sink) { return sink->format.layout >= PX_FRAME; }

/* Says whether an array's pixels are already as the target holds them. */
static bool stores_as_is(const px_sink *sink) {
    if (sink->spec->gain || has_patches(sink)) return false;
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

static size_t planes_of_pixels(const px_sink *sink) {
    return sink->layout == PX_PLANAR ? sink->pixels.channels : 1;
}

static px_buffer reserve_pixels(const px_sink *sink, size_t *scratch_bytes, size_t rows) {
    return reserve_rows(sink, scratch_bytes, planes_of_pixels(sink) * rows,
                        (size_t)sink->pixels.pixel_stride);
}

/* Returns the view of what reserve_pixels has reserved. */
static px_view pixels_in(const px_sink *sink, char *scratch, px_buffer buffer, size_t rows) {
    const ptrdiff_t channel_stride =
        sink->layout == PX_PLANAR ? (ptrdiff_t)rows * buffer.stride : (ptrdiff_t)sink->pixels.width;
    return (px_view){scratch + buffer.offset, 0, channel_stride, buffer.stride, sink->pixels.pixel_stride};
}

static size_t frame_planes(const px_sink *sink) {
    return sink->colours.conversion == PX_LUMA ? 1 : sink->conversion.paired ? 2 : 3;
}

static size_t frame_pixel_bytes(const px_sink *sink, size_t plane) {
    return (plane && sink->conversion.paired ? 2 : 1) * px_sample_width(&sink->colours);
}

static bool repeat_gains(px_sink *sink) {
    const size_t channels = sink->pixels.channels, count = sink->gains = channels * sink->longest_row;
    const float *gain = sink->spec->gain, *offset = sink->spec->offset;
    if (!(sink->gain = px_allocate(count, 2 * sizeof(float)))) return false;
    for (size_t at = 0; at < count; at += channels)
        for (size_t c = 0; c < channels; c++)
            sink->gain[at + c] = gain[c], sink->gain[count + at + c] = offset[c];
    return true;
}

/* Describes the copy that puts an array's channels in order, into a target of the same type. */
PX_INLINE px_block reordering(const px_sink *sink, px_view target, px_view rows, size_t count,
                              size_t pixels) {
    const px_pattern *p = &sink->pixels;
    if (p->channel_stride < 0)
        rows.data += (p->channels - 1) * p->width, rows.channel_stride = p->channel_stride;
    return (px_block){target, rows, p->width, p->channels, count, pixels, p->swapped};
}

/* Returns a view of one row in scratch memory that is laid out as the target is, but has the tile's type. */
static px_view reordered_row(const px_sink *sink, char *row) {
    const ptrdiff_t width = (ptrdiff_t)sink->pixels.width;
    if (sink->planar_target) return (px_view){row, 0, (ptrdiff_t)sink->longest_row * width, 0, width};
    return (px_view){row, 0, width, 0, (ptrdiff_t)sink->pixels.channels * width};
}

/* Says whether rows must be copied into the target's layout and order before they can be normalised. */
static bool reorders_first(const px_sink *sink) {
    if (sink->planar_target) return sink->layout == PX_INTERLEAVED && !sink->picks_while_normalising;
    return !px_is_dense(&sink->pixels);
}

static bool prepare_storing(px_sink *sink, size_t *scratch_bytes) {
    const size_t side = (size_t)sink->spec->patching.side;
    const size_t pixels = sink->longest_row = joins_rows(sink) ? side * side
                                              : side           ? PX_MIN(side, sink->format.pixels)
                                                               : sink->format.pixels;
    const size_t elements = pixels * sink->pixels.channels;
    const bool normalises = sink->spec->gain;
    if (joins_rows(sink))
        sink->joined =
            px_reserve_rows(scratch_bytes, planes_of_pixels(sink),
                            pixels * (size_t)sink->pixels.pixel_stride + 2 * sink->kernels->vector_bytes);
    sink->picks_while_normalising = normalises && sink->format.type == PX_U8 && sink->planar_target &&
                                    (sink->layout != PX_INTERLEAVED || sink->pixels.channels <= 4);
    if (normalises) {
        sink->reordered = px_reserve(scratch_bytes, elements * sink->pixels.width);
        sink->floats = px_reserve(scratch_bytes, elements * sizeof(float));
        if (!sink->planar_target && px_has_lanes(sink->format.type) && !repeat_gains(sink)) return false;
        if (!reorders_first(sink)) return true;
    }
    char *anywhere = (char *)sink; /* Preparing a copy reads only its strides. */
    const px_view rows = pixels_in(sink, anywhere, (px_buffer){0, sink->tile[0].stride}, 1);
    const px_block copy = reordering(sink, reordered_row(sink, anywhere), rows, 1, pixels);
    return px_prepare_copy(&sink->reader, sink->kernels, &copy);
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
    return prepare_storing(sink, scratch_bytes);
}

size_t px_tile_rows(const px_sink_spec *spec, size_t rows, size_t multiple) {
    const size_t block = (size_t)spec->patching.side * (size_t)spec->patching.merge;
    if (!block || block >= WIDE_PATCH) return rows;
    const size_t whole_blocks = px_round_up(rows, block);
    return whole_blocks % multiple ? px_round_up(2 * block, multiple) : whole_blocks;
}

void px_sink_free(px_sink *sink) { px_reader_free(&sink->reader), px_free(sink->gain); }

size_t px_sink_bytes(const px_sink *sink) {
    return px_reader_bytes(&sink->reader) + px_allocated_bytes(sink->gain);
}

static size_t target_channel(const px_sink *sink, const px_region *region) {
    const bool swaps = sink->layout == PX_ONE_PLANE && sink->spec->swap_rb && !sink->format.swapped;
    return swaps && region->channel < 3 ? 2 - region->channel : region->channel;
}

PX_INLINE px_view target_at(const px_sink *sink, const px_image *target, const px_region *region) {
    return px_view_at(px_item_of(target->planes[0], region->item), target_channel(sink, region), region->y,
                      region->x);
}

void px_open_tile(const px_sink *sink, const px_image *target, px_tile *tile, char *scratch) {
    PX_REQUIRE(sink->direct ||
               (tile->region.rows <= sink->format.rows && tile->region.pixels <= sink->format.pixels));
    if (sink->direct)
        tile->planes[0] = target_at(sink, target, &tile->region);
    else if (!is_frame(sink))
        tile->planes[0] = pixels_in(sink, scratch, sink->tile[0], sink->format.rows);
    else
        for (size_t i = 0; i < frame_planes(sink); i++)
            tile->planes[i] = (px_view){scratch + sink->tile[i].offset, 0, 1, sink->tile[i].stride,
                                        (ptrdiff_t)frame_pixel_bytes(sink, i)};
}

/* int32 and float64 have values that float32 cannot hold until they are normalised. */
static void normalise_in_float64(const px_sink *sink, size_t channel, char *floats, const char *row,
                                 size_t count) {
    const double *gain = sink->spec->gain, *offset = sink->spec->offset;
    const size_t channels = sink->planar_target ? 1 : sink->pixels.channels;
    for (size_t c = 0; c < channels; c++)
        for (size_t i = c; i < count; i += channels) {
            const double value = px_read_real(sink->format.type, row + i * sink->pixels.width);
            px_write_bits(4, floats + 4 * i,
                          px_float_bits((float)(value * gain[channel + c] + offset[channel + c])));
        }
}

/* Normalises `count` elements. They belong to one channel, unless the target is interleaved. */
static void normalise(const px_sink *sink, size_t channel, char *target, const char *row, size_t count,
                      char *scratch) {
    const px_sink_spec *spec = sink->spec;
    const px_image_slots *kernels = &sink->kernels->image;
    const float *gain = spec->gain, *offset = spec->offset;
    const px_affine affine = sink->gain ? (px_affine){sink->gain, sink->gain + sink->gains, spec->snap, false}
                                        : (px_affine){gain + channel, offset + channel, spec->snap, true};
    char *floats = spec->type == PX_F32 ? target : scratch + sink->floats;
    if (!px_has_lanes(sink->format.type))
        normalise_in_float64(sink, channel, floats, row, count);
    else if (sink->picks_while_normalising)
        kernels->normalise_channel(&(px_rows){.target = floats, .source = row, .count = 1}, count,
                                   (size_t)sink->pixels.pixel_stride, *affine.gain, *affine.offset);
    else
        kernels->normalise[sink->format.type](floats, row, count, affine);
    if (spec->type == PX_BF16)
        kernels->to_bfloat16(target, (const float *)(void *)floats, count);
    else if (floats != target)
        kernels->from_float[spec->type](target, (const float *)(void *)floats, count, &spec->quantizer);
}

/* The block's source is in the target's layout, or its channels are picked out while they are normalised. */
static void normalise_block(const px_sink *sink, const px_block *b, size_t channel, char *scratch) {
    const px_sink_spec *spec = sink->spec;
    const float *gain = spec->gain, *offset = spec->offset;
    const size_t planes = sink->planar_target ? b->channels : 1, count = b->pixels * b->channels / planes;
    for (size_t c = 0; c < planes; c++) {
        const px_rows rows = {.target = px_view_at(b->target, c, 0, 0).data,
                              .target_stride = b->target.row_stride,
                              .source = px_view_at(b->source, b->swapped && c < 3 ? 2 - c : c, 0, 0).data,
                              .source_stride = b->source.row_stride,
                              .count = b->rows};
        if (sink->picks_while_normalising && spec->type == PX_F32)
            sink->kernels->image.normalise_channel(&rows, count, (size_t)sink->pixels.pixel_stride,
                                                   gain[channel + c], offset[channel + c]);
        else
            for (size_t y = 0; y < rows.count; y++)
                normalise(sink, channel + c, rows.target + (ptrdiff_t)y * rows.target_stride,
                          px_source_row(&rows, y), count, scratch);
    }
}

/* Stores rows of an array's pixels, as `reordering` describes them. */
static void store_block(const px_sink *sink, const px_block *b, size_t channel, char *scratch) {
    if (!sink->spec->gain) {
        px_copy_block(&sink->reader, b);
    } else if (!reorders_first(sink)) {
        normalise_block(sink, b, channel, scratch);
    } else {
        const px_view row = reordered_row(sink, scratch + sink->reordered);
        px_block in = {row, b->source, b->width, b->channels, 1, b->pixels, b->swapped};
        px_block out = {b->target, row, b->width, b->channels, 1, b->pixels, false};
        for (size_t y = 0; y < b->rows; y++) {
            in.source.data = px_view_at(b->source, 0, y, 0).data;
            out.target.data = px_view_at(b->target, 0, y, 0).data;
            px_copy_block(&sink->reader, &in);
            normalise_block(sink, &out, channel, scratch);
        }
    }
}

static bool next_piece(px_piece *piece, const px_sink *sink, const px_image *target,
                       const px_region *region) {
    const px_region first_patch = {.item = region->item, .channel = region->channel};
    return px_next_piece(piece, &sink->spec->patching, target, target_at(sink, target, &first_patch),
                         region->y, region->x, region->rows, region->pixels);
}

static px_view repeat_of(const px_sink *sink, const px_piece *piece, int32_t repeat) {
    return px_view_at(piece->view, 0, (size_t)repeat * (size_t)sink->spec->patching.side, 0);
}

/* Copies the rows of a piece end to end, and returns the view of that one row. */
static px_view join_rows(const px_sink *sink, px_view rows, const px_piece *piece, char *scratch) {
    static const int32_t first = 0;
    const px_view joined = pixels_in(sink, scratch, sink->joined, 1);
    const ptrdiff_t bytes = (ptrdiff_t)piece->pixels * sink->pixels.pixel_stride;
    for (size_t c = 0; c < planes_of_pixels(sink); c++) {
        const px_rows plane = {.target = px_view_at(joined, c, 0, 0).data,
                               .target_stride = bytes,
                               .source = px_view_at(rows, c, 0, 0).data,
                               .source_stride = rows.row_stride,
                               .count = piece->rows};
        sink->kernels->image.copy_pixels(&plane, &first, 0, 1, (size_t)bytes);
    }
    return joined;
}

/* Stores a region's pixels patch by patch. The rows of a piece that is as wide as its patch lie end to end.
 */
static void store_pieces(const px_sink *sink, const px_image *target, const px_region *region, px_view pixels,
                         char *scratch) {
    for (px_piece piece = {0}; next_piece(&piece, sink, target, region);) {
        const bool joins = joins_rows(sink) && piece.pixels == (size_t)sink->spec->patching.side;
        const px_view rows = px_view_at(pixels, 0, piece.y, piece.x);
        px_block block = joins ? reordering(sink, piece.view, join_rows(sink, rows, &piece, scratch), 1,
                                            piece.rows * piece.pixels)
                               : reordering(sink, piece.view, rows, piece.rows, piece.pixels);
        for (int32_t repeat = 0; repeat < sink->spec->patching.repeat; repeat++) {
            block.target = repeat_of(sink, &piece, repeat);
            store_block(sink, &block, target_channel(sink, region), scratch);
        }
    }
}

/* The patches of a block lie side by side in memory, so each block is finished before the next is begun. */
static void store_patches(const px_sink *sink, const px_image *target, const px_region *region,
                          px_view pixels, char *scratch) {
    const size_t block = (size_t)sink->spec->patching.side * (size_t)sink->spec->patching.merge;
    px_region part = *region;
    for (size_t y = 0; y < region->rows; y += part.rows) {
        part.y = region->y + y, part.rows = PX_MIN(block - part.y % block, region->rows - y);
        for (size_t x = 0; x < region->pixels; x += part.pixels) {
            part.x = region->x + x, part.pixels = PX_MIN(block - part.x % block, region->pixels - x);
            store_pieces(sink, target, &part, px_view_at(pixels, 0, y, x), scratch);
        }
    }
}

/* Colours are converted straight into `target`, unless they are to be normalised on the way. */
static void write_frame(const px_sink *sink, const px_view *target, const px_tile *tile, bool normalises,
                        char *scratch) {
    const size_t rows = tile->region.rows, last = frame_planes(sink) - 1;
    const size_t planes = sink->planar_target ? sink->pixels.channels : 1;
    const px_view converted =
        normalises ? pixels_in(sink, scratch, sink->converted, CONVERTED_ROWS) : *target;
    px_frame_rows band = sink->conversion;
    band.pixels = tile->region.pixels, band.target_stride = converted.row_stride;
    band.luma_stride = tile->planes[0].row_stride, band.chroma_stride = tile->planes[last].row_stride;
    for (size_t c = 0; c < 3; c++) band.targets[c] = px_view_at(converted, c < planes ? c : 0, 0, 0).data;
    px_block block = reordering(sink, *target, converted, 0, band.pixels);
    for (size_t y = 0; y < rows; y += band.count) {
        block.rows = band.count = normalises ? PX_MIN(CONVERTED_ROWS, rows - y) : rows;
        band.luma = px_view_at(tile->planes[0], 0, y, 0).data;
        for (size_t i = 0; i < 2; i++)
            band.chroma[i] = px_view_at(tile->planes[PX_MIN(i + 1, last)], 0, y, 0).data;
        sink->convert(&sink->colours, &band);
        block.target.data = px_view_at(*target, 0, y, 0).data;
        if (normalises) normalise_block(sink, &block, 0, scratch);
    }
}

void px_write_tile(const px_sink *sink, const px_image *target, const px_tile *tile, char *scratch) {
    if (sink->direct) return;
    const px_region *region = &tile->region;
    if (has_patches(sink)) {
        const px_view pixels =
            is_frame(sink) ? pixels_in(sink, scratch, sink->converted, sink->format.rows) : tile->planes[0];
        if (is_frame(sink)) write_frame(sink, &pixels, tile, false, scratch);
        store_patches(sink, target, region, pixels, scratch);
        return;
    }
    const px_view corner = target_at(sink, target, region);
    if (is_frame(sink)) {
        write_frame(sink, &corner, tile, sink->spec->gain, scratch);
    } else {
        const px_block block = reordering(sink, corner, tile->planes[0], region->rows, region->pixels);
        store_block(sink, &block, target_channel(sink, region), scratch);
    }
}

static void pad_rows(const px_sink *sink, px_view corner, size_t channel, size_t rows, size_t pixels) {
    const size_t width = px_width(sink->spec->type), row_bytes = pixels * (size_t)corner.pixel_stride;
    const char *padding = sink->spec->padding + channel * width;
    if (sink->planar_target) {
        if (corner.row_stride == (ptrdiff_t)row_bytes) pixels *= rows, rows = 1;
        for (size_t c = 0; c < sink->pixels.channels; c++)
            for (size_t y = 0; y < rows; y++)
                sink->kernels->image.spread[px_width_slot(width)](px_view_at(corner, c, y, 0).data,
                                                                  padding + c * width, 0, 1, pixels);
        return;
    }
    /* Black and grey have one byte throughout, and filling is much quicker than doubling on short rows. */
    if (!memcmp(padding, padding + 1, (size_t)corner.pixel_stride - 1)) {
        for (size_t y = 0; y < rows; y++) memset(px_view_at(corner, 0, y, 0).data, *padding, row_bytes);
        return;
    }
    memcpy(corner.data, padding, (size_t)corner.pixel_stride);
    for (size_t done = (size_t)corner.pixel_stride; done < row_bytes; done *= 2)
        memcpy(corner.data + done, corner.data, PX_MIN(done, row_bytes - done));
    for (size_t y = 1; y < rows; y++) memcpy(px_view_at(corner, 0, y, 0).data, corner.data, row_bytes);
}

void px_pad(const px_sink *sink, const px_image *target, const px_region *region) {
    const size_t channel = target_channel(sink, region);
    if (!region->rows || !region->pixels) return;
    if (!has_patches(sink)) {
        pad_rows(sink, target_at(sink, target, region), channel, region->rows, region->pixels);
        return;
    }
    for (px_piece piece = {0}; next_piece(&piece, sink, target, region);)
        for (int32_t repeat = 0; repeat < sink->spec->patching.repeat; repeat++)
            pad_rows(sink, repeat_of(sink, &piece, repeat), channel, piece.rows, piece.pixels);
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
