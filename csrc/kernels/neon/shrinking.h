/* A walker for ../generic/two_tap.h, for PX_FIXED with joined windows where the height shrinks. Each output
 * row is then a group by itself, so the loop needs one test where the general walker has four. That matters
 * on NEON, whose narrow vectors do little work between the tests.
 *
 * Outputs are blended from the lower row towards the upper one, which gives the same bytes. The upper row's
 * registers are then free as soon as it has been subtracted. */

/* An output row's source rows. `upper` is NULL if it is the lower row of the output before. An output with
 * one tap reads that row twice. */
typedef struct {
    const char *upper, *lower;
    int16_t weights[4]; /* The first is the upper row's. The others pad it to the size of a load. */
} shrunk_row;

/* Returns false if the band does not shrink, or if the general walker would filter far fewer rows. */
PX_INLINE bool list_shrunk_rows(variant kind, shrunk_row *list, const band *rows) {
    ptrdiff_t one_taps = 0;
    for (const px_row_step *step = rows->steps; step < rows->end; step++, list++) {
        const bool follows = step > rows->steps, has_lower = step->flags & PX_HAS_LOWER;
        const char *upper = rows->source + step->first * rows->source_stride;
        const int16_t weight = (int16_t)step->weights[0];
        if (follows && step->flags & PX_SAME_GROUP) return false;
        *list = (shrunk_row){follows && step->flags & PX_CARRIED ? NULL : upper,
                             has_lower ? upper + rows->source_stride : upper,
                             {(int16_t)(kind.pairing == PX_LONE_TAPS ? weight / 2 : weight)}};
        one_taps += !has_lower;
    }
    return 3 * one_taps <= rows->end - rows->steps;
}

/* Rows are kept as int16x8_t, because GCC copies a `vec` between registers wherever two paths join. */
PX_INLINE void sample_words(variant kind, int16x8_t words[4], column *c, const char *row) {
    vec v[4];
    /* GCC would otherwise keep the low half of each weight in a second register. */
    ARM_UNROLLED(k, kind.pairing == PX_COARSE_PAIRS ? 4 : 0) V_OPAQUE(V_REGISTER(c->weights[k][0]));
    sample_joined(kind, v, c, 4, row);
    fetch_source(kind, c, 4, row);
    ARM_UNROLLED(k, 4) words[k] = AS(s16, v[k]);
}

PX_INLINE vec blend_upwards(variant kind, int16x8_t upper, int16x8_t lower, int16x4_t weights) {
    if (kind.pairing != PX_LONE_TAPS)
        return BITS(s16, vaddq_s16(lower, vqrdmulhq_lane_s16(vsubq_s16(lower, upper), weights, 0)));
    const vec rise = halve_difference(BITS(s16, lower), BITS(s16, upper));
    return add_quarter(BITS(s16, vqrdmulhq_lane_s16(AS(s16, rise), weights, 0)), BITS(s16, lower));
}

/* Makes an output row in one or two columns of four vectors, and moves the band's target past it. */
PX_INLINE void shrink_row(variant kind, band *rows, const shrunk_row *row, column c[], int columns,
                          int16x8_t upper[][4], int16x8_t lower[][4]) {
    const char *above = row->upper, *below = row->lower;
    const int16x4_t weights = vld1_s16(row->weights);
    if (above)
        ARM_UNROLLED(i, columns) sample_words(kind, upper[i], c + i, above);
    ARM_UNROLLED(i, columns) {
        vec v[4];
        sample_words(kind, lower[i], c + i, below);
        ARM_UNROLLED(k, 4) v[k] = blend_upwards(kind, upper[i][k], lower[i][k], weights);
        store_blended(kind, rows->target + i * 4 * SHORTS, v, 4, 0);
    }
    fetch_ahead(rows->target, (size_t)columns * 4 * SHORTS, rows->target_ahead);
    rows->target += rows->target_stride;
    V_OPAQUE("+r"(rows->target));
}

/* Makes the first vectors of the band's rows, and returns how many. It leaves nothing or at least a whole
 * vector, since the tables of a row's last vector overlap those before it. */
PX_INLINE size_t walk_shrinking(variant kind, const band whole, const px_gather *gather) {
    /* PX_LONE_TAPS needs so few tables that those of two columns fit in registers. */
    const int columns = kind.pairing == PX_LONE_TAPS ? 2 : 1;
    const size_t step = 4 * (size_t)columns, spared = gather->length % SHORTS ? 2 : 0;
    shrunk_row list[PX_TALLEST_BAND];
    const shrunk_row *end = list + (whole.end - whole.steps);
    size_t vector = 0;
    if (!list_shrunk_rows(kind, list, &whole)) return 0;
    for (; vector + step + spared <= gather->vectors; vector += step) {
        band rows = whole;
        column c[2];
        int16x8_t even[2][4], odd[2][4];
        ARM_UNROLLED(i, columns) {
            load_tables(kind, c + i, gather, vector + 4 * (size_t)i, 4);
            ARM_UNROLLED(k, 4) even[i][k] = vdupq_n_s16(0);
        }
        rows.target += vector * SHORTS;
        /* Two sets of registers take turns at holding the upper row, which saves copying the lower one. */
        for (const shrunk_row *row = list;;) {
            shrink_row(kind, &rows, row, c, columns, even, odd);
            if (++row == end) break;
            shrink_row(kind, &rows, row, c, columns, odd, even);
            if (++row == end) break;
        }
    }
    return vector;
}
