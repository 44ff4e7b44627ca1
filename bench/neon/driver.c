/* Runs one job of pixlane's: driver ISA JOB NUMBER..., with the numbers that commands.py gives. */
#include <math.h>
#include <string.h>

#include "harness.h"
#include "pixlane.h"

static px_depth next_depth(void) {
    const int planes = next(), channels = next();
    return (px_depth){1, planes, channels};
}

static px_images images(px_depth depth, int height, int width, int item, char *(*make)(size_t)) {
    const ptrdiff_t row = width * depth.channels * item, plane = height * row, all = plane * depth.planes;
    return (px_images){make((size_t)all), all, plane, row};
}

static void output(px_images result) { fwrite(result.data, 1, (size_t)result.item_stride, stdout); }

static px_extent next_extent(px_sampling sampling) {
    const int n = next(), m = next(), less = sampling == PX_CORNERS;
    return (px_extent){.input = n, .output = m, .step = n - less, .unit = m - less, .kept = m};
}

static void resize(bool normalises) {
    px_resample_spec spec = {.type = next()};
    const int item = next();
    const px_depth depth = next_depth();
    spec.interpolation = next(), spec.sampling = next(), spec.antialias = next(), spec.like = next();
    spec.border = spec.antialias ? PX_EXCLUDE : PX_REPLICATE, spec.cubic_a = spec.antialias ? -0.5 : -0.75;
    spec.y = next_extent(spec.sampling), spec.x = next_extent(spec.sampling);

    float gain[3], offset[3];
    px_store_spec store = {.quantizer = {.scale = 1}, .planar = normalises || depth.channels == 1};
    if (normalises) {
        for (int c = 0; c < 3; c++) gain[c] = (float)next_real(), offset[c] = (float)next_real();
        store.gain = gain, store.offset = offset, store.type = PX_F32;
    }
    const px_depth out_depth = normalises ? (px_depth){1, 3, 1} : depth;
    const int out_item = normalises ? 4 : item;
    const px_resample_job job = {
        .resampler = px_resampler_new(px_resample_plan_new(&spec), depth, &store),
        .source = images(depth, spec.y.input, spec.x.input, item, input),
        .target = images(out_depth, spec.y.output, spec.x.output, out_item, room),
        .target_pixel_stride = out_item * out_depth.channels,
    };
    COUNTED(px_resample(&job, 1));
    output(job.target);
}

/* float32 in 2x2 windows, with ACL's indices. */
static void pool(bool inverse) {
    const px_depth depth = next_depth();
    const int h = next(), w = next();
    const px_pool_spec spec = {
        .type = PX_F32,
        .y = {.full = h, .pooled = h / 2, .window = 2, .stride = 2},
        .x = {.full = w, .pooled = w / 2, .window = 2, .stride = 2},
        .numbering = {0, depth.channels > 1 ? 1 : h * w, w * depth.channels, depth.channels},
    };
    const px_images full = images(depth, h, w, 4, inverse ? room : input);
    const px_images values = images(depth, h / 2, w / 2, 4, inverse ? input : room);
    const px_images indices = images(depth, h / 2, w / 2, 4, inverse ? input : room);
    if (inverse) {
        const px_unpooler *unpooler = px_unpooler_new(&spec, depth);
        COUNTED(px_unpool(unpooler, values, indices, PX_U32, full));
        output(full);
    } else {
        const px_pooler *pooler = px_pooler_new(&spec, depth, true);
        COUNTED(px_pool(pooler, full, values, indices, PX_U32));
        output(values), output(indices);
    }
}

static void multiply(void) {
    px_product_spec spec = {.high = INFINITY, .quantizer = {.scale = 1}};
    spec.a = spec.b = spec.out = next();
    spec.is_complex = next(), spec.precision = next(), spec.shift = next(), spec.by_255 = next();
    spec.a_zero = next(), spec.b_zero = next(), spec.quantizer.zero_point = next();
    spec.scale = next_real(), spec.low = next_real();

    px_operands operands = {.axes = next()};
    for (int axis = 0; axis < operands.axes; axis++) operands.shape[axis] = next();
    size_t bytes[3];
    for (int i = 0; i < 3; i++) {
        bytes[i] = (size_t)next();
        operands.data[i] = i ? input(bytes[i]) : room(bytes[i]);
        for (int axis = 0; axis < operands.axes; axis++) operands.strides[i][axis] = next();
    }
    const char *result = operands.data[0];
    const px_multiplier *multiplier = px_multiplier_new(&spec);
    COUNTED(px_multiply(multiplier, &operands));
    fwrite(result, 1, bytes[0], stdout);
}

int main(int count, char **words) {
    if (count < 3) return EXIT_FAILURE;
    px_start();
    px_set_threads(1);
    int isa = 0;
    while (px_isa_name(isa) && strcmp(px_isa_name(isa), words[1])) isa++;
    if (!px_isa_name(isa)) return EXIT_FAILURE;
    px_use_isa(isa);

    const char *job = words[2];
    arguments = words + 3;
    if (!strcmp(job, "multiply"))
        multiply();
    else if (strstr(job, "pool"))
        pool(!strcmp(job, "unpool"));
    else
        resize(!strcmp(job, "preprocess"));
}
