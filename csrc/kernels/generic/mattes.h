/* Makes the bytes that a mix takes: weights and colours from labels, and weights from floats. */
#include "kernels/labels.h"

/* ---- Labels ---- */

/* A table is looked up in parts of V_TABLE_BYTES. With more parts than this, it pays to skip the lookup when
 * a vector's labels equal those of the previous vector. */
enum { FEW_TABLE_PARTS = 2 };

PX_INLINE void look_up_rows(const px_label_tables *t, const px_label_rows *job, size_t parts, bool compares) {
    const vec last = v_splat(1, t->last);
    const bool packed = job->packed;
    vec before = v_zero(), found[4];
    EACH(i, 4) found[i] = v_splat(1, t->tables[i][0]);
    for (size_t y = 0; y < job->rows; y++) {
        const char *row = px_row_of(&job->labels, y);
        char *targets[4];
        EACH(i, 4) targets[i] = px_row_of(&job->targets[i], y);
        FOR_VECTORS(at, vectors, part, job->pixels, V_BYTES, 1, PARTIAL_TAIL, {
            const vec labels = v_min(PX_U8, load(row + at, V_BYTES, part), last);
            if (!compares || v_any(v_xor(labels, before))) {
                EACH(i, 4) found[i] = v_look_up(t->tables[i], 0, labels);
                for (size_t p = 1; p < parts; p++)
                    EACH(i, 4) found[i] = v_or(found[i], v_look_up(t->tables[i], p, labels));
                before = labels;
            }
            v_store(targets[0] + at, found[0]);
            if (packed) v_store_triples(targets[1] + 3 * at, found[1], found[2], found[3]);
            EACH(i, packed ? 0 : 3) v_store(targets[1 + i] + at, found[1 + i]);
        });
    }
}

static void look_up(const px_label_tables *tables, const px_label_rows *job) {
    const size_t parts = (size_t)tables->last / V_TABLE_BYTES + 1;
    /* The stores cannot alias a local copy, so the first part of each table can stay in registers. */
    const px_label_tables own = *tables;
    if (parts == 1)
        look_up_rows(&own, job, 1, false);
    else
        look_up_rows(&own, job, parts, parts > FEW_TABLE_PARTS);
}

PX_INLINE void narrow(char *target, const char *labels, size_t count, size_t width) {
    vec v[8];
    FOR_VECTORS(at, vectors, part, count, V_BYTES, 1, OVERLAPPING_TAIL, {
        EACH(k, width) v[k] = load_nth(labels + at * width, k, part * width);
        store(target + at, label_bytes(v, width), V_BYTES, part);
    });
}

static void narrow_labels(char *target, const char *labels, size_t count, size_t width) {
    switch (width) {
    case 2: narrow(target, labels, count, 2); break;
    case 4: narrow(target, labels, count, 4); break;
    default: narrow(target, labels, count, 8);
    }
}

/* ---- Floats ---- */

/* Returns 255 * x, rounded to the nearest integer. Multiplying by 255 would round twice, so this rounds the
 * exact 256 * x to k, and subtracts one where 256 * x - k + 0.5 < x. */
PX_INLINE vec nearest_255ths(vec x) {
    x = v_select(vf_less(v_zero(), x), vf_at_most(x, vf_splat(1)), v_zero());
    const vec scaled = vf_mul(x, vf_splat(256)), whole = vf_round(scaled);
    const vec margin = vf_add(vf_sub(scaled, vf_from_int(whole)), vf_splat(0.5f));
    return v_add(4, whole, v_of_mask(vf_less(margin, x)));
}

PX_INLINE void floats_to_bytes(char *target, const char *samples, size_t count, px_type type) {
    vec v[4];
    FOR_VECTORS(at, vectors, part, count, FLOATS, 4, OVERLAPPING_TAIL, {
        load_floats(type, v, vectors, samples + at * px_width(type), part, 0);
        EACH(k, vectors) v[k] = nearest_255ths(v[k]);
        store_integers(PX_U8, target + at, v, vectors, part);
    });
}

static void doubles_to_bytes(char *target, const char *samples, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const double given = px_read_real(PX_F64, samples + 8 * i), x = given > 0 ? PX_MIN(given, 1) : 0;
        const double whole = px_rint(256 * x);
        target[i] = (char)((int)whole - (256 * x - whole + 0.5 < x));
    }
}

static void bools_to_bytes(char *target, const char *samples, size_t count) {
    FOR_VECTORS(at, vectors, part, count, V_BYTES, 1, OVERLAPPING_TAIL, {
        const vec bytes = v_where_zero(1, load(samples + at, V_BYTES, part), v_zero(), v_splat(1, 255));
        store(target + at, bytes, V_BYTES, part);
    });
}

static void matte_bytes(char *target, const char *samples, size_t count, px_matte_type type) {
    switch (type) {
    case PX_F16_MATTE: floats_to_bytes(target, samples, count, PX_F16); break;
    case PX_F32_MATTE: floats_to_bytes(target, samples, count, PX_F32); break;
    case PX_F64_MATTE: doubles_to_bytes(target, samples, count); break;
    default: bools_to_bytes(target, samples, count);
    }
}

INSTALLER(mattes) {
    table->compose.look_up = look_up, table->compose.narrow_labels = narrow_labels;
    table->compose.matte_bytes = matte_bytes;
}
