#include "paints.h"

/* The alphas and colours of this many pixels stay in the L1 cache until they have been mixed. */
enum { PIXELS_AT_ONCE = 4096 };

static bool are_painted_alike(const px_label_tables *t, size_t a, size_t b) {
    bool alike = true;
    for (size_t i = 0; i < 4; i++) alike &= t->tables[i][a] == t->tables[i][b];
    return alike;
}

void px_paint_finder_init(px_paint_finder *f, const px_composition *c, px_sides band, size_t *scratch_bytes) {
    const px_painting *p = f->painting = &c->painting;
    px_label_tables *t = &f->tables;
    f->kernels = px_active_kernels();
    f->channels = c->canvas.planes * c->canvas.channels, f->packed = c->canvas.channels > 1;
    PX_REQUIRE(f->channels == 1 || f->channels == 3);
    for (size_t label = 0; label < PX_MIN(p->colours, PX_BYTE_LABELS); label++) {
        t->tables[0][label] = p->alphas[label];
        for (size_t i = 0; i < f->channels; i++)
            t->tables[1 + i][label] = p->palette[label * f->channels + i];
    }
    /* Equal entries at the end are dropped, since a shorter table is faster to look up. */
    t->last = (uint8_t)PX_MIN(p->colours, PX_BYTE_LABELS - 1);
    while (t->last && are_painted_alike(t, t->last - 1, t->last)) t->last--;

    f->rows = PX_MAX(PIXELS_AT_ONCE / band.pixels / 2 * 2, 2);
    const px_sides sides = {f->rows, px_round_up(band.pixels, f->kernels->vector_bytes)};
    if (p->width > 1) f->narrowed = px_reserve_band(scratch_bytes, sides, 1, 1);
    for (size_t i = 0; i < 4; i++)
        f->found[i] = px_reserve_band(scratch_bytes, sides, f->packed && i == 1 ? 3 : 1, 1);
}

/* This is the scalar path, for palettes so long that the labels cannot be narrowed to one byte. */
static void find_one_by_one(const px_paint_finder *f, const px_label_rows *rows) {
    const px_painting *p = f->painting;
    for (size_t y = 0; y < rows->rows; y++)
        for (size_t x = 0; x < rows->pixels; x++) {
            const uint64_t label = px_read_bits(p->width, px_view_at(rows->labels, 0, y, x).data);
            const uint8_t *colour = p->palette + (label < p->colours ? (size_t)label * f->channels : 0);
            *px_view_at(rows->targets[0], 0, y, x).data = (char)(label < p->colours ? p->alphas[label] : 0);
            for (size_t i = 0; i < f->channels; i++)
                *px_view_at(rows->targets[f->packed ? 1 : 1 + i], f->packed ? i : 0, y, x).data =
                    (char)colour[i];
        }
}

void px_find_paints(const px_paint_finder *f, px_view labels, px_sides sides, px_view found[4],
                    char *scratch) {
    const px_compose_slots *kernels = &f->kernels->compose;
    const size_t width = f->painting->width;
    px_label_rows rows = {.labels = labels, .rows = sides.rows, .pixels = sides.pixels, .packed = f->packed};
    for (size_t i = 0; i < 4; i++) found[i] = rows.targets[i] = px_view_in(scratch, &f->found[i]);
    if (width > 1 && f->painting->colours >= PX_BYTE_LABELS) {
        find_one_by_one(f, &rows);
        return;
    }
    if (width > 1) rows.labels = px_view_in(scratch, &f->narrowed);
    for (size_t y = 0; width > 1 && y < sides.rows; y++)
        kernels->narrow_labels(px_row_of(&rows.labels, y), px_row_of(&labels, y), sides.pixels, width);
    kernels->look_up(&f->tables, &rows);
}
