/* Encodes, paints and blends the planes of a target. include/compose.h gives the arithmetic.
 *
 * A work-item makes one cell, which is the pixels that share a chroma sample. It first fetches what the cell
 * needs of each layer, resampling it if need be, so no resized image is stored. Positions are those in which
 * the target is stored. An image that is neither encoded nor resampled is read only within the cell, so it
 * may be the target. */
#include "loop_limit.h"
#include "pixel.h"
#include "sink.h"

enum { PUT, PAINT, BLEND };
enum { FIRST, SECOND, MATTE, LAYERS };
/* A cell fetches a window of 3x3 pixels around its first one, and then a sample of each chroma plane. */
enum { WINDOW = 9, FETCHES = WINDOW + 2 };

/* A specialised build drops the fetches that its job does not need. The build that small jobs share needs
 * them all, and would take too long if it held a resampler for each layer. */
#if UNROLLS
#define EACH_OF(k, count) EACH(k, count)
#else
#define EACH_OF(k, count) ROLLED for (int k = 0; k < (count); k++)
#endif

/* `first` and `last` are the weights of a pixel's first and last channel. */
typedef struct {
    int encodes, black, luma_first, luma_green, luma_last, u_first, u_last, v_first, v_last;
} Encoding;

/* Unless it `resamples`, a step reads its image directly. The gain and the offset scale samples of more than
 * 8 bits down to 8. */
typedef struct {
    int resamples, padding;
    float gain, offset;
} Step;

/* A layer has an image of `channels` channels. For a YUV target it also has two chroma images, unless those
 * are encoded from the first. A single channel is broadcast to all of the target's. */
typedef struct {
    Encoding encoding;
    Sampling sampling;
    Step pixels, chroma;
    Type matte; /* A matte of bools or floats has this type. Its width is 0 for any other image. */
    int channels;
    Sink sink;
} Layer;

typedef struct {
    Layer first, second, matte;
    int operation, planes, has_alpha, halved_down, halved_across, cosited_down, cosited_across, label_bytes;
    int turned, flipped_down, flipped_across; /* These say how the target is stored, as in px_canvas. */
    Divisor columns;
    index channels, height, width, count;
} Job;

typedef global const uchar *Bytes;

/* The table of strides has three for each image: of its rows, its pixels and its channels. The last is 0 for
 * an image of one channel. */
INLINE long offset_of(global const long *strides, long y, long x, long channel) {
    return y * strides[0] + x * strides[1] + channel * strides[2];
}

/* A pixel is fetched as one word, with a byte for each of up to LANES channels. */
INLINE int channel_of(uint pixel, int k) { return pixel >> 8 * k & 255; }

/* These give a place's offset from the centre of the window. They compare rather than divide, because
 * Oclgrind cannot run a division together with its remainder. */
INLINE int down_of(int place) { return (place >= 3) + (place >= 6) - 1; }
INLINE int across_of(int place) { return place - 4 - 3 * down_of(place); }
INLINE int plane_of(int place) { return max(place - WINDOW + 1, 0); }
INLINE bool resamples(const Layer *layer, int plane) {
    return plane ? layer->chroma.resamples : layer->pixels.resamples;
}

/* These give the position in its plane of one of the FETCHES of the cell in that row or column. */
INLINE int row_of(const Job *job, int row, int place) {
    return place >= WINDOW ? row : clamp((row << job->halved_down) + down_of(place), 0, (int)job->height - 1);
}
INLINE int column_of(const Job *job, int column, int place) {
    return place >= WINDOW ? column
                           : clamp((column << job->halved_across) + across_of(place), 0, (int)job->width - 1);
}

/* Makes `lanes` channels of pixel (y, x) of a layer, from `channel` on, and sets `type` to theirs. A frame's
 * planes lie in the three buffers, and its colours are converted. An array lies in `luma`. It returns false
 * if the pixel is padding. */
INLINE bool sample_pixel(ulong bits[], Type *type, const Layer *layer, Words words, Bytes luma, Bytes first,
                         Bytes last, int y, int x, int channel, int lanes) {
    const Sampling *how = &layer->sampling;
    global const Item *item = (global const Item *)words;
    bool is_inside = false, is_filtered = true;
    int y_level = 0, first_level = 0, last_level = 0;
    /* A frame's planes are taken backwards, so that shifting their levels along leaves luma in y_level. */
    ROLLED for (int number = has_chroma(how) ? 2 : 0; number >= 0; number--) {
        Plan plan;
        Plane plane;
        read_plan(&plan, RECORD(Plan, words, plan_of(item, number))), read_plane(&plane, words, item, number);
        if (!covers(&plan.y, y) || !covers(&plan.x, x)) break;
        Bytes data = number == 0 ? luma : number == 1 ? first : last;
        data += plane.start + channel * plane.channel_stride;
        is_filtered = resample_pixel(bits, how, &layer->matte, words, &plan, &plane, data, y - plan.y.corner,
                                     x - plan.x.corner, how->colours.conversion ? 1 : lanes, how->filters);
        last_level = first_level, first_level = y_level;
        y_level = at_top(&how->colours, how->source.width, bits[0], is_filtered), is_inside = true;
    }
    convert(bits, &how->colours, y_level, first_level, last_level);
    find_pixel_type(type, how, is_filtered);
    return is_inside;
}

/* Returns what the layer has for position (y, x) of that plane of the target, from `channel` on. */
INLINE uint resampled_pixel(const Job *job, const Layer *layer, int plane, Bytes tables, Bytes luma,
                            Bytes first, Bytes last, int y, int x, int channel) {
    const int down = plane ? job->halved_down : 0, across = plane ? job->halved_across : 0;
    const int height = (job->height + down) >> down, width = (job->width + across) >> across;
    const int row = job->turned ? x : y, rows = job->turned ? width : height;
    const int column = job->turned ? y : x, columns = job->turned ? height : width;
    const bool is_grey = layer->channels == 1;
    ulong bits[LANES] = {0};
    Type type;
    const bool is_inside = sample_pixel(
        bits, &type, layer, (global const uint *)tables, luma, first, last,
        job->flipped_down ? rows - 1 - row : row, job->flipped_across ? columns - 1 - column : column,
        is_grey ? 0 : channel, is_grey ? 1 : min(layer->channels - channel, LANES));
    real2 affine;
    affine.x = plane ? layer->chroma.gain : layer->pixels.gain;
    affine.y = plane ? layer->chroma.offset : layer->pixels.offset;
    const uint padding = plane ? layer->chroma.padding : layer->pixels.padding;
    uint pixel = 0;
    EACH(k, LANES) {
        const uint level = is_inside ? stored(&layer->sink, affine, &type, bits[k]) & 255 : padding;
        pixel |= level << 8 * (int)destination(&layer->sink, k);
    }
    return is_grey ? (pixel & 255) * 0x01010101 : pixel;
}

/* The weight, in quarters, of the pixel that lies `step` from a cell's first along an axis. */
INLINE int tap(int halved, int cosited, int step) {
    if (!halved) return 4 * (step == 0);
    return cosited ? 2 - (step != 0) : 2 * (step >= 0);
}

INLINE int chroma_weight(const Job *job, int place) {
    return tap(job->halved_down, job->cosited_down, down_of(place)) *
           tap(job->halved_across, job->cosited_across, across_of(place));
}

/* Whether a cell needs fetch `place` from layer `number`. */
INLINE bool is_needed(const Job *job, const Layer *layer, int number, int place) {
    const bool takes_chroma = job->planes > 1 && number != MATTE;
    if (number != FIRST && job->operation != BLEND) return false;
    if (place >= WINDOW) return takes_chroma && !layer->encoding.encodes;
    const bool is_in_cell =
        (uint)(down_of(place)) <= job->halved_down && (uint)(across_of(place)) <= job->halved_across;
    return is_in_cell || (takes_chroma && layer->encoding.encodes && chroma_weight(job, place));
}

/* Sets the cell's U and V from what was fetched of a layer. */
INLINE void find_chroma(int chroma[2], const Job *job, const Encoding *e, const uint fetched[FETCHES]) {
    int first = 0, last = 0;
    EACH(place, WINDOW) {
        const int weight = 8 * chroma_weight(job, place), green = channel_of(fetched[place], 1);
        first += weight * (channel_of(fetched[place], 0) - green);
        last += weight * (channel_of(fetched[place], 2) - green);
    }
    chroma[0] = clamp(128 + ((times_q15(first, e->u_first) + times_q15(last, e->u_last) + 32) >> 6), 0, 255);
    chroma[1] = clamp(128 + ((times_q15(first, e->v_first) + times_q15(last, e->v_last) + 32) >> 6), 0, 255);
    EACH(i, 2) chroma[i] = e->encodes ? chroma[i] : channel_of(fetched[WINDOW + i], 0);
}

/* Returns a sample of the first plane, which is luma or else channel k of the pixel. */
INLINE int sample_of(const Encoding *e, uint pixel, int k) {
    if (!e->encodes) return channel_of(pixel, k);
    const int sum = e->luma_first * channel_of(pixel, 0) + e->luma_green * channel_of(pixel, 1) +
                    e->luma_last * channel_of(pixel, 2);
    return e->black + ((sum + (1 << 12)) >> 13);
}

/* OpenCL 1.2 has no tables of pointers, so this picks the argument that belongs to a layer's plane. */
#define OF_PLANE(name, plane, suffix)                                                                        \
    ((plane) == 0 ? name##0##suffix : (plane) == 1 ? name##1##suffix : name##2##suffix)
#define ARGUMENT(number, plane, suffix)                                                                      \
    ((number) == FIRST    ? OF_PLANE(a, plane, suffix)                                                       \
     : (number) == SECOND ? OF_PLANE(b, plane, suffix)                                                       \
                          : w##suffix)

/* The images of the first layer are a0 to a2, and those of the second b0 to b2. `w` is the labels or the
 * matte, and t0 to t2 are the target's planes. The tables of a resampled image are a block of cl/records.h.
 * `paints` has an alpha and three channels of colour for each of `colours` labels, and then a clear entry. */
kernel void compose(Bytes a0_data, long a0_start, Bytes a1_data, long a1_start, Bytes a2_data, long a2_start,
                    Bytes b0_data, long b0_start, Bytes b1_data, long b1_start, Bytes b2_data, long b2_start,
                    Bytes w_data, long w_start, global uchar *t0, long t0_start, global uchar *t1,
                    long t1_start, global uchar *t2, long t2_start, global const long *restrict strides,
                    Bytes a0_tables, Bytes a1_tables, Bytes a2_tables, Bytes b0_tables, Bytes b1_tables,
                    Bytes b2_tables, Bytes w_tables, Bytes paints, long colours, Job job LOOP_FLAG) {
    SPECIALISE;
    if (get_global_id(0) >= job.count) return;
    index row = get_global_id(0);
    const index column = split(&row, &job.columns);
    const int top = row << job.halved_down, left = column << job.halved_across;
    const int height = job.height, width = job.width;
    const bool paints_labels = job.operation == PAINT, blends = job.operation == BLEND;
    global const long *target_strides = strides + 21;

    ROLLED for (index channel = 0; channel < job.channels; channel += LANES) {
        uint fetched[LAYERS][FETCHES];
        EACH_OF(number, LAYERS) {
            const Layer *layer = number == FIRST ? &job.first : number == SECOND ? &job.second : &job.matte;
            EACH_OF(place, FETCHES) {
                const int plane = plane_of(place);
                uint pixel = 0;
                if (is_needed(&job, layer, number, place) && !resamples(layer, plane)) {
                    global const long *own = strides + 3 * (3 * number + plane);
                    Bytes data =
                        ARGUMENT(number, plane, _data) + ARGUMENT(number, plane, _start) +
                        offset_of(own, row_of(&job, row, place), column_of(&job, column, place), channel);
                    EACH(k, LANES)
                        if (layer->channels == 1 || channel + k < layer->channels)
                            pixel |= (uint)data[k * own[2]] << 8 * k;
                }
                fetched[number][place] = pixel;
            }
            if (!layer->pixels.resamples && !layer->chroma.resamples) continue;
            ROLLED for (int place = 0; place < FETCHES; place++) {
                const int plane = plane_of(place);
                if (!is_needed(&job, layer, number, place) || !resamples(layer, plane)) continue;
                const uint pixel = resampled_pixel(
                    &job, layer, plane, ARGUMENT(number, plane, _tables), ARGUMENT(number, plane, _data),
                    ARGUMENT(number, 1, _data), ARGUMENT(number, 2, _data), row_of(&job, row, place),
                    column_of(&job, column, place), channel);
                /* An index that is not a constant would move the array out of registers. */
                EACH(k, FETCHES) fetched[number][k] = k == place ? pixel : fetched[number][k];
            }
        }
        int own[2], other[2], sums[2] = {0, 0};
        find_chroma(own, &job, &job.first.encoding, fetched[FIRST]);
        find_chroma(other, &job, &job.second.encoding, fetched[SECOND]);

        /* A cell always counts four pixels, of which some may be the same. Each is written only once. */
        EACH(i, 2) EACH(j, 2) {
                const int y = min(top + i * job.halved_down, height - 1),
                          x = min(left + j * job.halved_across, width - 1);
                const int place = 4 + 3 * i * job.halved_down + j * job.halved_across;
                const bool is_new = y == top + i && x == left + j;
                Bytes paint = paints;
                if (paints_labels) {
                    Bytes label = w_data + w_start + offset_of(strides + 18, y, x, 0);
                    paint += 4 * min(load_one(label, job.label_bytes), (ulong)colours);
                }
            /* This is the weight of the paint or of the background, against the first layer. */
            const int a = paints_labels ? paint[0] : blends ? 255 - channel_of(fetched[MATTE][place], 0) : 0;
            EACH(k, 2) sums[k] += a * (paints_labels ? paint[2 + k] : other[k]) + (255 - a) * own[k];
            global uchar *pixel = t0 + t0_start + offset_of(target_strides, y, x, channel);
            EACH(k, LANES) if (is_new && channel + k < job.channels) {
                const int under = sample_of(&job.first.encoding, fetched[FIRST][place], k);
                const int laid =
                    paints_labels ? paint[1 + k] : sample_of(&job.second.encoding, fetched[SECOND][place], k);
                pixel[k * target_strides[2]] = (a * laid + (255 - a) * under + 127) / 255;
            }
            if (is_new && job.has_alpha) pixel[3 * target_strides[2]] = 255;
        }
        if (job.planes > 1) {
            t1[t1_start + offset_of(target_strides + 3, row, column, 0)] = (sums[0] + 510) / 1020;
            t2[t2_start + offset_of(target_strides + 6, row, column, 0)] = (sums[1] + 510) / 1020;
        }
    }
    CHECK_LOOPS;
}
