/* Converts single colours with the kernels' arithmetic, so that each matches a solid image of that colour. */
#include "compose.h"
#include "scalar.h"

static int32_t times_q15(int32_t a, int32_t b) { return (a * b + (1 << 14)) >> 15; }

static void encode(uint8_t *target, const uint8_t c[3], const px_encoding *e, size_t planes) {
    target[0] =
        (uint8_t)(e->black + ((e->luma[0] * c[0] + e->luma[1] * c[1] + e->luma[2] * c[2] + (1 << 12)) >> 13));
    for (size_t i = 0; planes > 1 && i < 2; i++) {
        const int32_t sum =
            times_q15(128 * (c[0] - c[1]), e->chroma[i][0]) + times_q15(128 * (c[2] - c[1]), e->chroma[i][1]);
        target[1 + i] = (uint8_t)px_saturate(PX_U8, 128 + ((sum + 32) >> 6));
    }
}

void px_recolour(uint8_t *target, const uint8_t *colours, size_t count, const px_recolouring *how,
                 const px_canvas *canvas) {
    const size_t bytes = canvas->planes * canvas->channels, step = how->channels > 1;
    for (; count--; target += bytes, colours += how->channels) {
        if (how->encodes)
            encode(target, (uint8_t[]){colours[0], colours[step], colours[2 * step]}, &how->encoding,
                   canvas->planes);
        for (size_t c = 0; !how->encodes && c < bytes; c++)
            target[c] = colours[step * (how->swaps ? 2 - c : c)];
    }
}
