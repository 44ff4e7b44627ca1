/* This kernel finds the best class at each output, without blending the classes that cannot win.
 *
 * A cell is the square between four source pixels, which are its corners. Weights are positive and
 * rounding keeps order, so a class's blend lies between its least and its largest corner, give or take a
 * few roundings. The winning score anywhere in a cell is therefore at least the cell's floor: the largest,
 * over all classes, of the least corner. A class whose corners all lie below the floor, by more than the
 * roundings, loses everywhere in the cell. So does a class whose corners are at most the least corner of an
 * earlier class. That needs no margin, since both are rounded alike and the first wins a tie, and it prunes
 * the zeros of one-hot or ReLU scores. The other classes are the cell's candidates. A tile is TILE
 * neighbouring columns of the result. */
#include "kernels/cells.h"

enum { TILE = 16, TILE_VECTORS = TILE / FLOATS, COLUMNS_AT_ONCE = 128 * TILE };

/* This is the `stage` kernel of masks_slots.h. A lane of `bounded` is cleared once it meets a score that is
 * NaN, or is not below PX_SCORE_BOUND. */
PX_INLINE bool stage(px_type type, const px_rows rows, size_t count) {
    const size_t width = px_width(type);
    vec v[4], bounded[4];
    EACH(k, 4) bounded[k] = v_splat32(1);
    for (size_t i = 0; i < rows.count; i++) {
        const char *from = rows.source + (ptrdiff_t)i * rows.source_stride;
        char *to = rows.target + (ptrdiff_t)i * rows.target_stride;
        FOR_VECTORS(at, vectors, part, count, FLOATS, 4, OVERLAPPING_TAIL, {
            load_floats(type, v, vectors, from + at * width, part, 0);
            store_floats(PX_F32, to + 4 * at, v, vectors, 0);
            EACH(k, px_is_float(type) ? vectors : 0) {
                bounded[k] = v_select(vf_less(v[k], vf_splat(PX_SCORE_BOUND)), bounded[k], v_zero());
            }
            /* Each class is a stream of its own, and there are more than the hardware's prefetcher
             * follows. */
            fetch_ahead(from + at * width, (size_t)vectors * FLOATS * width, count * width);
        });
        v_store(to + 4 * count, vf_splat((float)px_read_real(type, from + (count - 1) * width)));
    }
    return !v_any(v_xor(v_and(v_and(bounded[0], bounded[1]), v_and(bounded[2], bounded[3])), v_splat32(1)));
}

/* Finds the position of the only set bit in each lane, which is the exponent of its value as a float. */
PX_INLINE vec number_of_bit(vec bit) {
    return v_sub(4, v_shr(4, v_shl(4, vf_from_int(bit), 1), 24), v_splat32(127));
}

/* For a vector of cells, stores the number of each one's only candidate, or UINT32_MAX if it has several. */
PX_INLINE void find_winners(const px_argmax_state *state, size_t cell) {
    const uint32_t *words = state->candidates + cell;
    vec seen = v_zero(), rivals = v_zero(), base = v_zero();
    for (size_t first = 0; first < state->classes; first += 32, words += state->candidate_stride) {
        const vec bits = v_load(words);
        rivals = v_or(rivals, v_where_zero(4, seen, v_and(bits, v_sub(4, bits, v_splat32(1))), bits));
        seen = v_or(seen, bits), base = v_where_zero(4, bits, base, v_splat(4, first));
    }
    v_store(state->winners + cell,
            v_where_zero(4, rivals, v_add(4, base, number_of_bit(seen)), v_splat(4, UINT32_MAX)));
}

/* Finds the candidates of every cell in the band. */
static void prune(const px_band *band, const px_argmax_state *state) {
    const size_t classes = state->classes;
    const ptrdiff_t stride = band->class_stride;
    char *const highs = state->vectors;
    for (size_t cell = 0; cell <= (size_t)band->x.cells[band->end - 1]; cell += TILE) {
        const char *upper = band->upper + 4 * cell, *lower = band->lower + 4 * cell;
        vec floors[TILE_VECTORS];
        EACH(k, TILE_VECTORS) floors[k] = vf_splat(-INFINITY);
        for (size_t c = 0; c < classes; c++, upper += stride, lower += stride)
            EACH(k, TILE_VECTORS) {
                const vec a = v_load(upper + k * V_BYTES), b = v_load(upper + k * V_BYTES + 4),
                          d = v_load(lower + k * V_BYTES), e = v_load(lower + k * V_BYTES + 4);
                const vec high = vf_max(vf_max(a, b), vf_max(d, e));
                v_store(highs + 4 * TILE * c + k * V_BYTES,
                        v_select(vf_less(floors[k], high), high, vf_splat(-INFINITY)));
                floors[k] = vf_max(floors[k], vf_min(vf_min(a, b), vf_min(d, e)));
            }
        EACH(k, TILE_VECTORS) floors[k] = vf_sub(floors[k], margin_of(floors[k]));
        for (size_t first = 0; first < classes; first += 32) {
            vec bits[TILE_VECTORS], bit = v_splat32(1);
            EACH(k, TILE_VECTORS) bits[k] = v_zero();
            for (size_t c = first; c < PX_MIN(first + 32, classes); c++, bit = v_add(4, bit, bit))
                EACH(k, TILE_VECTORS) {
                    const vmask loses = vf_less(v_load(highs + 4 * TILE * c + k * V_BYTES), floors[k]);
                    bits[k] = v_or(bits[k], v_select(loses, v_zero(), bit));
                }
            uint32_t *to = state->candidates + first / 32 * state->candidate_stride + cell;
            EACH(k, TILE_VECTORS) v_store(to + k * FLOATS, bits[k]);
        }
        EACH(k, TILE_VECTORS) find_winners(state, cell + k * FLOATS);
    }
}

/* Lists the classes that can win in any of cells first..last, in order, and counts them. */
PX_INLINE size_t list_candidates(const px_argmax_state *state, size_t first, size_t last) {
    const uint32_t *words = state->candidates;
    size_t count = 0;
    for (uint32_t base = 0; base < state->classes; base += 32, words += state->candidate_stride) {
        uint32_t bits = words[first] | words[(first + last) / 2] | words[last];
        if (last - first > 2)
            for (size_t cell = first + 1; cell < last; cell++) bits |= words[cell];
        /* The lowest set bit's position is the exponent of its value as a float. */
        for (; bits; bits &= bits - 1)
            state->list[count++] = base + (px_float_bits((float)(bits & (0 - bits))) >> 23) - 127;
    }
    return count;
}

/* Stores one or four vectors of labels, or two if a label is wider than a byte, or else `part` labels if that
 * is not zero. */
PX_INLINE void store_label_vectors(char *to, const vec labels[], int vectors, size_t part, size_t width) {
    if (width == 1)
        store_integers(PX_U8, to, labels, vectors, part);
    else if (width == 2)
        store_integers(PX_U16, to, labels, vectors, part);
    else if (width == 4)
        EACH(k, vectors) store(to + k * V_BYTES, labels[k], V_BYTES, 4 * part);
    else
        EACH(k, vectors)
            store_zipped(to + 2 * k * V_BYTES, v_zip_lo(4, labels[k], v_zero()),
                         v_zip_hi(4, labels[k], v_zero()), 8 * part);
}

PX_INLINE void store_tile(char *to, const vec labels[TILE_VECTORS], size_t width) {
    if (width == 1 && TILE_VECTORS == 4) {
        v_store(to, low_bytes(PX_U8, labels));
    } else if (width == 1 && TILE_VECTORS == 2) {
        const vec shorts = v_pack(PX_I16, labels[0], labels[TILE_VECTORS - 1]);
        v_store_half(to, v_order4(v_pack(PX_U8, shorts, shorts)));
    } else {
        store_label_vectors(to, labels, TILE_VECTORS, 0, width);
    }
}

PX_INLINE void store_labels(char *to, const vec labels[TILE_VECTORS], size_t width, size_t columns) {
    char whole[8 * TILE];
    store_tile(columns == TILE ? to : whole, labels, width);
    if (columns < TILE) memcpy(to, whole, columns * width);
}

/* A class, blended across the upper and the lower row of a tile. */
typedef struct {
    vec upper[TILE_VECTORS], lower[TILE_VECTORS];
} candidate;
_Static_assert(sizeof(candidate) == PX_CLASS_BYTES, "the scratch memory holds one for each class");

PX_INLINE void blend_and_compare(const px_band band, size_t left, size_t columns, size_t width, bool bounded,
                                 const uint32_t *list, candidate *restrict blended, size_t count) {
    EACH(k, TILE_VECTORS) {
        const column_taps taps = taps_at(&band.x, left + k * FLOATS);
        for (size_t i = 0; i < count; i++) {
            const ptrdiff_t own = (ptrdiff_t)list[i] * band.class_stride;
            blended[i].upper[k] = blend_across(&taps, band.upper + own);
            blended[i].lower[k] = blend_across(&taps, band.lower + own);
        }
    }
    char *to = band.target + left * width;
    FOR_BAND_ROWS(one_row, weights, band, to, {
        vec best[TILE_VECTORS], labels[TILE_VECTORS];
        EACH(k, TILE_VECTORS) {
            best[k] = one_row ? blended->upper[k] : blend(blended->upper[k], blended->lower[k], weights);
            labels[k] = v_splat(4, list[0]);
        }
        for (size_t i = 1; i < count; i++)
            EACH(k, TILE_VECTORS) {
                const candidate *c = &blended[i];
                const vec v = one_row ? c->upper[k] : blend(c->upper[k], c->lower[k], weights);
                const vmask wins = bounded ? vf_less(best[k], v) : vf_beats(v, best[k]);
                best[k] = bounded ? vf_max(best[k], v) : v_select(wins, v, best[k]);
                labels[k] = v_select(wins, v_splat(4, list[i]), labels[k]);
            }
        store_labels(to, labels, width, columns);
    });
}

PX_INLINE void label_tile(const px_band band, const px_argmax_state *state, size_t left, size_t columns,
                          size_t width, bool bounded) {
    const uint32_t *list = state->list;
    const size_t count = state->prunes ? list_candidates(state, (size_t)band.x.cells[left],
                                                         (size_t)band.x.cells[left + TILE - 1])
                                       : state->classes;
    if (V_UNROLLS && count == 2 && bounded) { /* Most edges divide two classes, which fit in registers. */
        candidate pair[2];
        blend_and_compare(band, left, columns, width, true, (const uint32_t[]){list[0], list[1]}, pair, 2);
    } else {
        blend_and_compare(band, left, columns, width, bounded, list, (candidate *)(void *)state->vectors,
                          count);
    }
}

PX_INLINE bool has_one_winner(const uint32_t *winners, size_t first, size_t last) {
    vec others = v_zero();
    size_t cell = first;
    do {
        const vec differences = v_xor(v_load(winners + cell), v_splat(4, winners[first]));
        others = v_or(others, v_and(differences, leading_bytes(4 * (last + 1 - cell))));
    } while ((cell += FLOATS) <= last);
    return !v_any(others) & (winners[first] != UINT32_MAX);
}

/* First gives every tile the winner of its first cell, which takes long stores and no branch that could be
 * mispredicted. Then it blends those tiles that have other candidates. */
PX_INLINE void label_columns(const px_band band, const px_argmax_state *state, size_t begin, size_t end,
                             size_t width) {
    size_t contested[COLUMNS_AT_ONCE / TILE], count = 0;
    for (size_t left = begin; left < end; left += TILE) {
        const size_t first = (size_t)band.x.cells[left];
        const vec label = v_splat(width, state->winners[first]);
        for (size_t at = 0; at < TILE * width; at += 16) memcpy(band.target + left * width + at, &label, 16);
        contested[count] = left;
        count += !has_one_winner(state->winners, first, (size_t)band.x.cells[left + TILE - 1]);
    }
    char *const top = band.target + begin * width;
    for (ptrdiff_t y = 1; y < (ptrdiff_t)band.rows; y++)
        memcpy(top + y * band.target_stride, top, (end - begin) * width);
    for (size_t i = 0; i < count; i++) label_tile(band, state, contested[i], TILE, width, true);
}

static void argmax(const px_band *whole_band, const px_argmax_state *whole_contest) {
    const px_band band = *whole_band;
    const px_argmax_state state = *whole_contest;
    const size_t tiles_end = band.end / TILE * TILE;
    PX_REQUIRE(band.begin == 0 && (state.bounded || !state.prunes));
    size_t left = 0;
    if (state.prunes) {
        prune(whole_band, whole_contest);
        for (size_t end; left < tiles_end; left = end) {
            end = PX_MIN(left + COLUMNS_AT_ONCE, tiles_end);
            if (V_UNROLLS && band.width == 1)
                label_columns(band, &state, left, end, 1);
            else
                label_columns(band, &state, left, end, band.width);
        }
    } else {
        for (uint32_t c = 0; c < state.classes; c++) state.list[c] = c;
    }
    if (state.bounded)
        for (; left < band.end; left += TILE)
            label_tile(band, &state, left, PX_MIN(TILE, band.end - left), band.width, true);
    for (; left < band.end; left += TILE)
        label_tile(band, &state, left, PX_MIN(TILE, band.end - left), band.width, false);
}

/* ---- Scores that have the result's size ---- */

/* A row's last step may overlap the one before. That is harmless, since no class beats itself. */
PX_INLINE void compare_scores(px_type type, const px_score_rows job, size_t first, size_t end, bool is_last,
                              char *leaders) {
    const size_t row_bytes = 4 * px_round_up(job.columns, FLOATS);
    vec v[4], best[4], labels[4];
    for (ptrdiff_t y = 0; y < (ptrdiff_t)job.rows; y++, leaders += 2 * row_bytes)
        FOR_SCORES(at, vectors, part, job.columns, 4, {
            const char *from = job.scores.data + y * job.scores.row_stride + at * px_width(type);
            char *held = leaders + 4 * at;
            EACH(k, vectors) {
                best[k] = first ? v_load(held + k * V_BYTES) : vf_splat(-INFINITY);
                labels[k] = first ? v_load(held + row_bytes + k * V_BYTES) : v_zero();
            }
            for (size_t c = first; c < end; c++, from += job.scores.channel_stride) {
                load_floats(type, v, vectors, from, part, 0);
                EACH(k, vectors) {
                    const vmask wins = px_is_float(type) ? vf_beats(v[k], best[k]) : vf_less(best[k], v[k]);
                    best[k] = v_select(wins, v[k], best[k]),
                    labels[k] = v_select(wins, v_splat(4, c), labels[k]);
                }
            }
            if (is_last)
                store_label_vectors(job.target + y * job.target_stride + at * job.width, labels, vectors,
                                    part, job.width);
            else
                EACH(k, vectors)
                    v_store(held + k * V_BYTES, best[k]), v_store(held + row_bytes + k * V_BYTES, labels[k]);
        });
}

/* This is compare_scores for scores and labels of one byte, of which a vector holds four times as many. */
PX_INLINE void compare_bytes(px_type type, const px_score_rows job, size_t first, size_t end, bool is_last,
                             char *leaders) {
    const size_t row_bytes = px_round_up(job.columns, V_BYTES);
    vec best[2], labels[2];
    for (ptrdiff_t y = 0; y < (ptrdiff_t)job.rows; y++, leaders += 2 * row_bytes)
        FOR_VECTORS(at, vectors, part, job.columns, V_BYTES, 2, OVERLAPPING_TAIL, {
            const char *from = job.scores.data + y * job.scores.row_stride + at;
            char *held = leaders + at;
            EACH(k, vectors) {
                best[k] = first ? v_load(held + k * V_BYTES) : v_splat(1, (uint8_t)px_lowest(type));
                labels[k] = first ? v_load(held + row_bytes + k * V_BYTES) : v_zero();
            }
            for (size_t c = first; c < end; c++, from += job.scores.channel_stride)
                EACH(k, vectors) {
                    const vec most = v_max(type, best[k], load(from + k * V_BYTES, V_BYTES, part));
                    labels[k] = v_where_zero(1, v_xor(most, best[k]), labels[k], v_splat(1, c)),
                    best[k] = most;
                }
            EACH(k, vectors) {
                if (is_last)
                    store(job.target + y * job.target_stride + at + k * V_BYTES, labels[k], V_BYTES, part);
                else
                    v_store(held + k * V_BYTES, best[k]), v_store(held + row_bytes + k * V_BYTES, labels[k]);
            }
        });
}

#define ARGMAX_ROWS(suffix, type)                                                                            \
    static void argmax_rows_##suffix(const px_score_rows *rows, size_t first, size_t end, size_t classes,    \
                                     char *leaders) {                                                        \
        if (px_width(type) == 1 && rows->width == 1)                                                         \
            compare_bytes(type, *rows, first, end, end == classes, leaders);                                 \
        else                                                                                                 \
            compare_scores(type, *rows, first, end, end == classes, leaders);                                \
    }
FOR_LANE_TYPES(ARGMAX_ROWS)

#define STAGE(suffix, type)                                                                                  \
    static bool stage_##suffix(const px_rows *rows, size_t count) { return stage(type, *rows, count); }
FOR_LANE_TYPES(STAGE)

#define INSTALL(suffix, type)                                                                                \
    table->masks.stage[type] = stage_##suffix, table->masks.argmax_rows[type] = argmax_rows_##suffix;
INSTALLER(argmax) {
    FOR_LANE_TYPES(INSTALL)
    table->masks.argmax = argmax;
}
