#include "store.h"

/* Fills a channel's table with the kernels that would otherwise make each pixel, so the bytes are the same.
 */
static void tabulate(const px_sink *sink, size_t channel, const uint8_t ramp[256]) {
    const px_sink_spec *spec = sink->spec;
    const px_affine affine = {(const float *)spec->gain + channel, (const float *)spec->offset + channel, 0,
                              true};
    float floats[256];
    sink->kernels->image.normalise[PX_U8]((char *)floats, (const char *)ramp, 256, affine);
    sink->kernels->image.from_float[spec->type]((char *)sink->levels[channel], floats, 256, &spec->quantizer);
}

bool px_choose_normalising(px_sink *sink) {
    const size_t channels = sink->format.channels;
    sink->normalising = sink->spec->gain ? PX_COMPUTED : PX_UNCHANGED;
    if (!sink->spec->gain || sink->format.type != PX_U8 || px_width(sink->spec->type) > 1 ||
        channels > PX_MOST_INTERLEAVED)
        return true;
    if (!(sink->levels = px_allocate(channels, sizeof *sink->levels))) return false;
    uint8_t ramp[256], flipped[256];
    for (int i = 0; i < 256; i++) ramp[i] = (uint8_t)i, flipped[i] = (uint8_t)(i ^ 0x80);
    const uint64_t mode = px_enter_ieee_mode();
    for (size_t c = 0; c < channels; c++) tabulate(sink, c, ramp);
    px_leave_ieee_mode(mode);
    sink->has_one_table = !memcmp(sink->levels, sink->levels + 1, (channels - 1) * sizeof *sink->levels);
    if (sink->has_one_table && !memcmp(sink->levels, ramp, sizeof ramp))
        sink->normalising = PX_UNCHANGED;
    else if (sink->has_one_table && !memcmp(sink->levels, flipped, sizeof flipped))
        sink->normalising = PX_TOP_BIT_FLIPPED;
    else if (sink->kernels->image.look_up_bytes)
        sink->normalising = PX_LOOKED_UP;
    return true;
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

bool px_prepare_storing(px_sink *sink, size_t *scratch_bytes) {
    const size_t pixels = sink->longest_row, elements = pixels * sink->pixels.channels;
    const bool computes = sink->normalising == PX_COMPUTED;
    sink->picks_while_normalising = computes && sink->format.type == PX_U8 && sink->planar_target &&
                                    (sink->layout != PX_INTERLEAVED || sink->pixels.channels <= 4);
    if (sink->normalising != PX_UNCHANGED) {
        sink->reordered = px_reserve(scratch_bytes, elements * sink->pixels.width);
        sink->floats = px_reserve(scratch_bytes, elements * sizeof(float));
        if (computes && !sink->planar_target && px_has_lanes(sink->format.type) && !repeat_gains(sink))
            return false;
        if (!reorders_first(sink)) return true;
    }
    char *anywhere = (char *)sink; /* Preparing a copy reads only its strides. */
    const px_view rows = px_pixels_in(sink, anywhere, (px_buffer){0, sink->tile[0].stride}, 1);
    const px_block copy = reordering(sink, reordered_row(sink, anywhere), rows, 1, pixels);
    return px_prepare_copy(&sink->reader, sink->kernels, &copy);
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

/* Looks up interleaved pixels whose channels have different tables, by parting each row into planes. */
static void look_up_pixels(const px_sink *sink, const px_rows *rows, size_t pixels, char *scratch) {
    const px_image_slots *kernels = &sink->kernels->image;
    const size_t channels = sink->pixels.channels;
    char *parted = scratch + sink->floats, *found = parted + channels * pixels;
    ptrdiff_t planes[PX_MOST_INTERLEAVED];
    for (size_t c = 0; c < channels; c++) planes[c] = (ptrdiff_t)(c * pixels);
    for (size_t y = 0; y < rows->count; y++) {
        char *target = rows->target + (ptrdiff_t)y * rows->target_stride;
        kernels->deinterleave[0](&(px_rows){.target = parted, .source = px_source_row(rows, y), .count = 1},
                                 pixels, planes, channels);
        for (size_t c = 0; c < channels; c++)
            kernels->look_up_bytes(
                &(px_rows){.target = found + planes[c], .source = parted + planes[c], .count = 1}, pixels,
                sink->levels[c]);
        kernels->interleave[0](&(px_rows){.target = target, .source = found, .count = 1}, pixels, planes,
                               channels);
    }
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
        if (sink->normalising == PX_TOP_BIT_FLIPPED)
            sink->kernels->image.flip_top_bits(&rows, count);
        else if (sink->normalising == PX_LOOKED_UP && (sink->planar_target || sink->has_one_table))
            sink->kernels->image.look_up_bytes(&rows, count, sink->levels[channel + c]);
        else if (sink->normalising == PX_LOOKED_UP)
            look_up_pixels(sink, &rows, b->pixels, scratch);
        else if (sink->picks_while_normalising && spec->type == PX_F32)
            sink->kernels->image.normalise_channel(&rows, count, (size_t)sink->pixels.pixel_stride,
                                                   gain[channel + c], offset[channel + c]);
        else
            for (size_t y = 0; y < rows.count; y++)
                normalise(sink, channel + c, rows.target + (ptrdiff_t)y * rows.target_stride,
                          px_source_row(&rows, y), count, scratch);
    }
}

void px_store_rows(const px_sink *sink, px_view target, px_view source, size_t channel, size_t rows,
                   size_t pixels, char *scratch) {
    const px_block block = reordering(sink, target, source, rows, pixels), *b = &block;
    if (sink->normalising == PX_UNCHANGED) {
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

void px_pad_rows(const px_sink *sink, px_view corner, size_t channel, size_t rows, size_t pixels) {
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
