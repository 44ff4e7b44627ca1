/* The rounded means of boxes of 2x2, 3x3 or 4x4 pixels, which have up to four dense bytes. NEON adds
 * neighbouring bytes as it widens them, so these kernels bring each sample beside the same channel of the
 * next pixel. Bilinear halving is such a mean, in both PX_FIXED and PX_OPENCV. */
#include "platform.h"

#if PX_ARM64
#include "simd/neon.h"

#include "kernels/lanes.h"

/* This is one row of means, of `bytes` bytes, and the first of the source rows that it covers. */
typedef struct {
    char *to;
    const char *from;
    ptrdiff_t stride;
    size_t bytes;
} box_row;

PX_INLINE uint16x8_t add_pairs(bool first, uint16x8_t sums, vec pairs) {
    return first ? vpaddlq_u8(pairs) : vpadalq_u8(sums, pairs);
}

/* Turns the sums of pairs, over all of the rows, into the means of 16 boxes. */
PX_INLINE vec divide_sums(int side, const uint16x8_t sums[]) {
    if (side == 2) return vrshrn_high_n_u16(vrshrn_n_u16(sums[0], 2), sums[1], 2);
    return vrshrn_high_n_u16(vrshrn_n_u16(vpaddq_u16(sums[0], sums[1]), 4), vpaddq_u16(sums[2], sums[3]), 4);
}

/* Averages RGB boxes with an even side. The loads separate the channels, and the store interleaves them. */
PX_INLINE void average_triples(int side, const box_row row) {
    FOR_VECTORS(at, vectors, part, row.bytes, 3 * V_BYTES, 1, OVERLAPPING_TAIL, {
        uint16x8_t sums[3][PX_LARGEST_MEAN] = {0};
        vec v[3];
        if (part) break;
        EACH(t, side) {
            const char *from = row.from + t * row.stride + side * at;
            EACH(k, side) {
                v_load_triples(1, v, from + 3 * V_BYTES * k);
                EACH(c, 3) sums[c][k] = add_pairs(t == 0, sums[c][k], v[c]);
            }
        }
        EACH(c, 3) v[c] = divide_sums(side, sums[c]);
        v_store_triples(row.to + at, v[0], v[1], v[2]);
    });
}

/* Makes the means that `count` vectors of each source row cover. */
PX_INLINE void average_run(int side, int count, char *to, const char *from, ptrdiff_t stride, bool grey,
                           vec order) {
    uint16x8_t sums[4] = {0};
    EACH(t, side) {
        vec v[4];
        v_load_run(v, count, from + t * stride);
        EACH(k, count) sums[k] = add_pairs(t == 0, sums[k], grey ? v[k] : v_shuffle_blocks(v[k], order));
        /* GCC would otherwise copy half of the sums before it adds to them. */
        if (t == 0 && count == 4)
            V_OPAQUE(V_REGISTER(sums[0]), V_REGISTER(sums[1]), V_REGISTER(sums[2]), V_REGISTER(sums[3]));
    }
    EACH(k, count / side) v_store(to + k * V_BYTES, divide_sums(side, sums + k * side));
}

/* Averages boxes with an even side and 1, 2 or 4 channels, so that a vector holds whole rows of boxes. The
 * lookup in `order` sorts each box's row by channel, which grey does not need. */
PX_INLINE void average_vectors(int side, const box_row row, bool grey, vec order) {
    FOR_VECTORS(at, vectors, part, row.bytes, V_BYTES, side == 2 ? 6 : 1, OVERLAPPING_TAIL, {
        const int count = PX_MIN(vectors * side, 4);
        if (part) break;
        EACH(i, vectors * side / count) {
            const size_t byte = at + (size_t)(i * count / side * V_BYTES);
            average_run(side, count, row.to + byte, row.from + side * byte, row.stride, grey, order);
        }
    });
}

/* For 3x3 boxes, the pattern of source bytes repeats after 24 means, whatever the channels. Each eight means
 * read two vectors of a source row, which start THIRDS_STEP bytes after those of the eight before. One lookup
 * finds the boxes' first two columns, and another their third. */
enum { THIRDS_PERIOD = 24, THIRDS_STEP = 20 };
typedef struct {
    vec pairs[3], lasts[3];
} thirds;

PX_INLINE thirds thirds_of(uint32_t channels) {
    uint16_t pairs[THIRDS_PERIOD], lasts[THIRDS_PERIOD];
    thirds lookups;
    for (uint32_t i = 0; i < THIRDS_PERIOD; i++) {
        const uint32_t first = 3 * i - 2 * (i % channels) - i / SHORTS * THIRDS_STEP;
        pairs[i] = (uint16_t)(first | (first + channels) << 8);
        lasts[i] = (uint16_t)((first + 2 * channels) | 0xff00);
    }
    EACH(k, 3) lookups.pairs[k] = v_load(pairs + k * SHORTS), lookups.lasts[k] = v_load(lasts + k * SHORTS);
    return lookups;
}

PX_INLINE void add_thirds(vec sums[3], bool first, const char *from, const thirds *lookups) {
    EACH(k, 3) {
        const uint8x16x2_t window = vld1q_u8_x2((const uint8_t *)from + k * THIRDS_STEP);
        const vec last = vqtbl2q_u8(window, lookups->lasts[k]), pairs = vqtbl2q_u8(window, lookups->pairs[k]);
        sums[k] = BITS(u16, vpadalq_u8(AS(u16, first ? last : v_add(2, sums[k], last)), pairs));
    }
}

PX_INLINE void average_thirds(const box_row row, const thirds *lookups) {
    const vec ninth = v_splat16((32768 + 4) / 9);
    FOR_VECTORS(at, vectors, part, row.bytes, THIRDS_PERIOD, 1, OVERLAPPING_TAIL, {
        vec sums[3];
        if (part) break;
        add_thirds(sums, true, row.from + 3 * at, lookups);
        add_thirds(sums, false, row.from + row.stride + 3 * at, lookups);
        add_thirds(sums, false, row.from + 2 * row.stride + 3 * at, lookups);
        EACH(k, 3) sums[k] = v_mul_q15(sums[k], ninth);
        v_store(row.to + at, v_even(1, sums[0], sums[1]));
        v_store_half(row.to + at + V_BYTES, v_even(1, sums[2], sums[2]));
    });
}

PX_INLINE vec order_of(int side, size_t channels) {
    uint8_t order[V_BYTES];
    const int shift = channels == 4 ? 2 : 1;
    EACH(i, V_BYTES) {
        const int within = i & ((side << shift) - 1);
        order[i] = (uint8_t)(i - within + (within % side << shift) + within / side);
    }
    return v_load(order);
}

PX_INLINE void average_even(int side, const box_row row, size_t channels, vec order) {
    if (channels == 3)
        average_triples(side, row);
    else if (channels == 1)
        average_vectors(side, row, true, order);
    else
        average_vectors(side, row, false, order);
}

static void halve(const px_two_tap *whole_job) {
    const px_two_tap job = *whole_job;
    const size_t pixels = job.right - job.left;
    const vec order = order_of(2, job.channels);
    PX_REQUIRE(job.channels <= 4 && pixels >= PX_FEWEST_BOXES);
    for (size_t o = job.top; o < job.bottom; o++) {
        const box_row row = {job.target + (ptrdiff_t)(o - job.top) * job.target_stride,
                             job.source + job.steps[o].first * job.source_stride, job.source_stride,
                             pixels * job.channels};
        average_even(2, row, job.channels, order);
    }
}

PX_INLINE void average_rows(int side, const px_rows rows, size_t pixels, size_t channels) {
    const thirds lookups = thirds_of((uint32_t)channels);
    const vec order = order_of(side, channels);
    for (size_t i = 0; i < rows.count; i++) {
        const box_row row = {rows.target + (ptrdiff_t)i * rows.target_stride, px_source_row(&rows, i),
                             rows.source_stride, pixels * channels};
        if (side == 3)
            average_thirds(row, &lookups);
        else
            average_even(side, row, channels, order);
    }
}

static void average_boxes(const px_rows *rows, size_t pixels, size_t channels, int side) {
    PX_REQUIRE((side == 3 || side == PX_LARGEST_MEAN) && channels <= 4 && pixels >= PX_FEWEST_BOXES);
    if (side == 3)
        average_rows(3, *rows, pixels, channels);
    else
        average_rows(4, *rows, pixels, channels);
}

void px_install_neon_boxes(px_kernels *table) {
    table->resample.halve = halve, table->resample.average_boxes = average_boxes;
}
#endif
