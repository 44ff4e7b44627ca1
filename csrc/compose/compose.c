/* Runs a composition band by band. px_run_jobs shares the rows among threads. */
#include "feed.h"
#include "paints.h"
#include "target.h"

/* A band has this many upright rows. A band that must be transposed is taller, so that the transpose uses
 * whole cache lines. */
enum { BAND_ROWS = 32, TRANSPOSED_BAND_ROWS = 128 };
/* Each of the two layers has a feed for each of three planes. The feed at WEIGHTS gives the matte or the
 * labels. */
enum { WEIGHTS = 6, FEEDS };

typedef struct {
    const px_composition *job;
    const px_canvas *canvas;
    const px_compose_slots *kernels;
    px_workload workload;
    size_t band;
    px_feed feeds[FEEDS]; /* Those that are not used have no canvas. */
    px_scratch_rows encoded[2][3];
    px_paint_finder paints;
    px_target target;
} composer;

static bool encodes(const px_layer *layer) { return !layer->by_planes && layer->recolouring.encodes; }

/* ---- Running ---- */

static void encode(const composer *c, size_t layer, px_span span, const px_view planes[3], char *scratch) {
    const px_canvas *canvas = c->canvas;
    const bool turned = canvas->turned;
    /* The filter of cosited chroma reaches one pixel into the band before. */
    const bool reaches_back = span.begin && canvas->halved[turned] && canvas->cosited[turned];
    const px_span wider = {span.begin - reaches_back, span.end};
    const px_view pixels = px_feed_band(&c->feeds[3 * layer], wider, NULL, scratch);
    const px_sides sides = px_sides_of(canvas, 0, span);
    px_encoder_rows rows = {.source = px_view_along(canvas, pixels, reaches_back),
                            .rows = sides.rows,
                            .pixels = sides.pixels,
                            .has_above = reaches_back && !turned,
                            .has_left = reaches_back && turned};
    memcpy(rows.targets, planes, canvas->planes * sizeof *planes);
    c->kernels->encode(&c->job->layers[layer].recolouring.encoding, canvas, &rows);
}

/* Sets `planes` to a band of a layer. Unless `wanted` is NULL, the band is written there. */
static void make_layer(const composer *c, size_t layer, px_span span, const px_view *wanted,
                       px_view planes[3], char *scratch) {
    const bool is_encoded = encodes(&c->job->layers[layer]);
    for (size_t i = 0; i < c->canvas->planes; i++)
        planes[i] = !is_encoded ? px_feed_band(&c->feeds[3 * layer + i], px_span_in(c->canvas, i, span),
                                               wanted ? &wanted[i] : NULL, scratch)
                    : wanted    ? wanted[i]
                                : px_view_in(scratch, &c->encoded[layer][i]);
    if (is_encoded) encode(c, layer, span, planes, scratch);
}

/* Mixes one plane. If pixels have more channels than any kernel takes, the matte repeats its weight for each
 * channel, and the row is mixed as a single channel. */
static void mix(const composer *c, size_t plane, px_mixer_rows rows) {
    const px_canvas *canvas = c->canvas;
    if (plane && canvas->halved[1]) {
        (c->job->operation == PX_PAINT ? c->kernels->paint_chroma
                                       : c->kernels->mix_chroma)(&rows, canvas->halved[0]);
    } else {
        const size_t spread = c->feeds[WEIGHTS].channels;
        rows.pixels *= spread;
        c->kernels->mix[canvas->channels / spread - 1](&rows);
    }
}

static void blend(const composer *c, px_span span, const px_view target[3], const px_view over[3],
                  char *scratch) {
    const px_sides sides = px_sides_of(c->canvas, 0, span);
    const px_view matte = px_feed_band(&c->feeds[WEIGHTS], span, NULL, scratch);
    px_view under[3];
    make_layer(c, 1, span, NULL, under, scratch);
    for (size_t i = 0; i < c->canvas->planes; i++)
        mix(c, i, (px_mixer_rows){target[i], over[i], under[i], matte, sides.rows, sides.pixels});
}

static void paint(const composer *c, px_span span, const px_view target[3], const px_view under[3],
                  char *scratch) {
    const px_sides band = px_sides_of(c->canvas, 0, span);
    const px_view labels = px_feed_band(&c->feeds[WEIGHTS], span, NULL, scratch);
    px_view found[4];
    for (size_t y = 0; y < band.rows; y += c->paints.rows) {
        const px_sides sides = {PX_MIN(c->paints.rows, band.rows - y), band.pixels};
        px_find_paints(&c->paints, px_view_at(labels, 0, y, 0), sides, found, scratch);
        for (size_t i = 0; i < c->canvas->planes; i++) {
            const size_t row = y >> (i && c->canvas->halved[0]);
            mix(c, i,
                (px_mixer_rows){px_view_at(target[i], 0, row, 0), found[1 + i],
                                px_view_at(under[i], 0, row, 0), found[0], sides.rows, sides.pixels});
        }
    }
}

static void run(const void *context, size_t job, size_t image, size_t top, size_t bottom, char *scratch) {
    const composer *c = context;
    const px_operation operation = c->job->operation;
    px_view target[3], first[3];
    (void)job, (void)image;
    for (px_span span = {top, top}; span.end < bottom;) {
        span = (px_span){span.end, PX_MIN(span.end + c->band, bottom)};
        px_open_band(&c->target, span, target, scratch);
        make_layer(c, 0, span, operation == PX_PUT ? target : NULL, first, scratch);
        if (operation != PX_PUT) (operation == PX_PAINT ? paint : blend)(c, span, target, first, scratch);
        px_close_band(&c->target, span, scratch);
    }
}

/* ---- Preparing ---- */

static void describe_feeds(composer *c) {
    const px_composition *job = c->job;
    const px_canvas *canvas = c->canvas;
    for (size_t l = 0; l < (job->operation == PX_BLEND ? 2u : 1u); l++) {
        const px_layer *layer = &job->layers[l];
        for (size_t i = 0; i < (layer->by_planes ? canvas->planes : 1); i++)
            c->feeds[3 * l + i] = (px_feed){.canvas = canvas,
                                            .plane = i,
                                            .channels = encodes(layer) ? 3 : canvas->channels,
                                            .width = 1,
                                            .job = layer->jobs[i]};
    }
    if (job->operation == PX_PAINT)
        c->feeds[WEIGHTS] = (px_feed){.canvas = canvas,
                                      .channels = 1,
                                      .width = job->painting.width,
                                      .job.source.planes = {job->painting.labels}};
    if (job->operation == PX_BLEND)
        c->feeds[WEIGHTS] =
            (px_feed){.canvas = canvas,
                      .channels = canvas->channels > PX_MOST_MIXED_CHANNELS ? canvas->channels : 1,
                      .width = 1,
                      .job = job->matte.job,
                      .matte = job->matte.type == PX_BYTE_MATTE ? NULL : &job->matte};
}

static bool is_transposed(const px_feed *feed) {
    return feed->canvas->turned || px_runs_down(feed->job.source.planes);
}

/* Says whether the bands are columns of memory that is only a few bytes wide. A gather from such a band also
 * loads, and discards, the bytes of the others, which must not be written meanwhile if the target is a
 * source. */
static bool has_interleaved_bands(const px_composition *job) {
    for (size_t i = 0; i < job->canvas.planes; i++) {
        const px_view *plane = &job->target.planes[i];
        const size_t rows = px_magnitude(plane->row_stride), pixels = px_magnitude(plane->pixel_stride);
        const size_t between = job->canvas.turned ? pixels : rows,
                     within = job->canvas.turned ? rows : pixels;
        if (between < within && within <= PX_WIDEST_GAP) return true;
    }
    return false;
}

static bool prepare(composer *c) {
    const px_canvas *canvas = c->canvas;
    px_workload *w = &c->workload;
    *w = (px_workload){.images = 1, .rows = (size_t)canvas->size[0], .row_multiple = 2};
    if (has_interleaved_bands(c->job)) w->row_multiple = px_round_up(w->rows, 2);
    describe_feeds(c);
    c->band = BAND_ROWS;
    for (px_feed *feed = c->feeds; feed < c->feeds + FEEDS; feed++) {
        if (feed->canvas && !px_feed_plan(feed)) return false;
        if (feed->canvas && is_transposed(feed)) c->band = TRANSPOSED_BAND_ROWS;
    }
    c->band = PX_MIN(c->band, w->rows);
    const px_span band = {0, c->band};
    for (size_t i = 0; i < FEEDS; i++) {
        px_feed *feed = &c->feeds[i];
        if (!feed->canvas) continue;
        const bool is_encoded = i < WEIGHTS && encodes(&c->job->layers[i / 3]);
        if (!px_feed_prepare(feed, px_span_in(canvas, feed->plane, band).end + is_encoded, w)) return false;
        for (size_t plane = 0; is_encoded && c->job->operation != PX_PUT && plane < canvas->planes; plane++)
            c->encoded[i / 3][plane] = px_reserve_band(
                &w->scratch_bytes, px_sides_of(canvas, plane, px_span_in(canvas, plane, band)), 1, 1);
    }
    if (c->job->operation == PX_PAINT)
        px_paint_finder_init(&c->paints, c->job, px_sides_of(canvas, 0, band), &w->scratch_bytes);
    return px_target_init(&c->target, c->job, c->band, w);
}

static px_status measure(void *context, size_t job, px_workload *workload) {
    composer *c = context;
    (void)job;
    if (!prepare(c)) return PX_NO_MEMORY;
    *workload = c->workload;
    return PX_OK;
}

px_status px_compose(const px_composition *job) {
    static const px_sampler sampler = {.measure = measure, .run = run};
    composer c = {.job = job, .canvas = &job->canvas, .kernels = &px_active_kernels()->compose};
    const px_status status = px_run_jobs(&sampler, &c, 1);
    for (size_t i = 0; i < FEEDS; i++) px_feed_free(&c.feeds[i]);
    px_target_free(&c.target);
    return status;
}
