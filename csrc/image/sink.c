#include "sink.h"

static bool repeat_gains(px_sink *sink, size_t pixels) {
    const size_t channels = sink->pixels.channels, count = sink->gains = channels * pixels;
    const float *gain = sink->spec->gain, *offset = sink->spec->offset;
    if (!(sink->gain = px_allocate(count, 2 * sizeof(float)))) return false;
    for (size_t at = 0; at < count; at += channels)
        for (size_t c = 0; c < channels; c++)
            sink->gain[at + c] = gain[c], sink->gain[count + at + c] = offset[c];
    return true;
}

bool px_sink_prepare(px_sink *sink, size_t most_pixels, size_t *scratch_bytes) {
    const px_pattern all = sink->pixels, one = {all.width, 1, all.pixel_stride, 0, false};
    const size_t elements = most_pixels * all.channels;
    const bool normalises = sink->spec->gain;
    sink->active = normalises || sink->splits || sink->spaces || !px_is_dense(&all);
    if (!sink->active) return true;
    sink->picks_while_normalising =
        normalises && sink->source == PX_U8 && all.channels <= (sink->splits ? 4 : 1);
    sink->reordered = px_reserve(scratch_bytes, elements * all.width);
    sink->floats = px_reserve(scratch_bytes, elements * sizeof(float));
    sink->converted = px_reserve(scratch_bytes, elements * sizeof(float));
    return px_reader_init(&sink->reader, sink->kernels, sink->splits ? one : all,
                          sink->picks_while_normalising ? 0 : most_pixels) &&
           (!normalises || sink->splits || all.channels == 1 || !px_has_lanes(sink->source) ||
            repeat_gains(sink, most_pixels));
}

void px_sink_free(px_sink *sink) { px_reader_free(&sink->reader), px_free(sink->gain); }

/* For int32 and float64, whose values float32 cannot hold until they are normalised. */
static void normalise_in_float64(const px_sink *sink, size_t channel, char *floats, const char *row,
                                 size_t count) {
    const double *gain = sink->spec->gain, *offset = sink->spec->offset;
    const size_t channels = sink->reader.pattern.channels, width = px_width(sink->source);
    for (size_t c = 0; c < channels; c++)
        for (size_t i = c; i < count; i += channels) {
            const double value = px_read_real(sink->source, row + i * width);
            px_write_bits(4, floats + 4 * i,
                          px_float_bits((float)(value * gain[channel + c] + offset[channel + c])));
        }
}

static void normalise(const px_sink *sink, size_t channel, char *target, const char *row, size_t count,
                      char *scratch) {
    const px_sink_spec *spec = sink->spec;
    const px_image_slots *kernels = &sink->kernels->image;
    const float *gain = spec->gain, *offset = spec->offset;
    const px_affine affine = sink->gain ? (px_affine){sink->gain, sink->gain + sink->gains, spec->snap, false}
                                        : (px_affine){gain + channel, offset + channel, spec->snap, true};
    char *floats = spec->type == PX_F32 && target != row ? target : scratch + sink->floats;
    if (!px_has_lanes(sink->source))
        normalise_in_float64(sink, channel, floats, row, count);
    else if (sink->picks_while_normalising)
        kernels->normalise_channel(&(px_rows){.target = floats, .source = row, .count = 1}, count,
                                   sink->pixels.channels, *affine.gain, *affine.offset);
    else
        kernels->normalise[sink->source](floats, row, count, affine);
    if (floats != target)
        kernels->from_float[spec->type](target, (const float *)(void *)floats, count, &spec->quantizer);
}

static void write_row(const px_sink *sink, size_t channel, px_view target, const char *row, size_t pixels,
                      char *scratch) {
    const size_t width = px_width(sink->spec->type);
    if (!sink->picks_while_normalising && !px_is_dense(&sink->reader.pattern)) {
        char *to = sink->spec->gain ? scratch + sink->reordered : target.data;
        px_read(&sink->reader, to, row, pixels), row = to;
    }
    if (sink->spec->gain) {
        char *to = sink->spaces ? scratch + sink->converted : target.data;
        normalise(sink, channel, to, row, pixels * sink->reader.pattern.channels, scratch), row = to;
    }
    for (size_t x = 0; sink->spaces && x < pixels; x++)
        px_write_bits(width, target.data + (ptrdiff_t)x * target.pixel_stride,
                      px_read_bits(width, row + x * width));
}

void px_write_rows(const px_sink *sink, const px_view *target, size_t channel, const px_rows *filtered,
                   size_t pixels, char *scratch) {
    const char *first = filtered->source - px_reach_of(&sink->pixels, 1).lowest;
    const px_sink_spec *spec = sink->spec;
    const float *gain = spec->gain, *offset = spec->offset;
    const bool in_one_step = sink->picks_while_normalising && spec->type == PX_F32 && !sink->spaces;
    for (size_t c = 0; c < (sink->splits ? sink->pixels.channels : 1); c++) {
        const px_view plane = px_view_at(*target, channel + c, 0, 0);
        const px_rows rows = {.target = plane.data,
                              .target_stride = plane.row_stride,
                              .source = first + (sink->splits ? px_channel_offset(&sink->pixels, c) : 0),
                              .source_stride = filtered->source_stride,
                              .count = filtered->count};
        if (in_one_step)
            sink->kernels->image.normalise_channel(&rows, pixels, sink->pixels.channels, gain[channel + c],
                                                   offset[channel + c]);
        else
            for (size_t y = 0; y < rows.count; y++)
                write_row(sink, channel + c, px_view_at(plane, 0, y, 0),
                          rows.source + (ptrdiff_t)y * rows.source_stride, pixels, scratch);
    }
}

void px_pad(const px_sink *sink, px_view target, size_t channel, size_t channels, size_t rows,
            size_t pixels) {
    const size_t width = px_width(sink->spec->type), row_bytes = pixels * (size_t)target.pixel_stride;
    const char *padding = sink->spec->padding;
    if (!rows || !pixels) return;
    if (target.pixel_stride == (ptrdiff_t)width) {
        if (target.row_stride == (ptrdiff_t)row_bytes) pixels *= rows, rows = 1;
        for (size_t c = channel; c < channel + channels; c++)
            for (size_t y = 0; y < rows; y++)
                sink->kernels->image.spread[px_width_slot(width)](px_view_at(target, c, y, 0).data,
                                                                  padding + c * width, 0, 1, pixels);
    } else if (channel == 0) { /* which pads whole pixels */
        memcpy(target.data, padding, (size_t)target.pixel_stride);
        for (size_t done = (size_t)target.pixel_stride; done < row_bytes; done *= 2)
            memcpy(target.data + done, target.data, PX_MIN(done, row_bytes - done));
        for (size_t y = 1; y < rows; y++) memcpy(px_view_at(target, 0, y, 0).data, target.data, row_bytes);
    }
}
