/* The arithmetic that maps PQ and HLG to SDR. The CPU's kernels include this file too, and both back ends
 * follow it to the bit. It needs no table, division or library function. checks/fit_tone_curves.py fits the
 * polynomials, whose factors are listed from the highest power down, for Horner's rule. Below, mul(a, b) is
 * (a * b + 2^14) >> 15.
 *
 * 1. A channel's signal e is luma + chroma of px_conversion, clamped to 0..SIGNAL_WHITE.
 * 2. Its light is computed in float32, with nothing fused.
 *        PQ:   r = PQ_CURVE(e),  light = (e * ((r * r) * (r * r)))^2.        203 nits are SIGNAL_WHITE^2.
 *        HLG:  t = max(e - SIGNAL_WHITE / 2, 0),  light = e * e + (t * t) * HLG_CURVE(t).
 *              This is the scene's light, whose peak is 3 * SIGNAL_WHITE^2.
 * 3. With BT.2020's r, g and b, each row (p, q) of PRIMARIES gives (g + p * (r - g)) + q * (b - g). The rows
 *    are BT.709's red, green and blue, and then the luminance. So grey stays exactly grey.
 * 4. The rest is done on logarithms, in 16-bit integers, where scaling is an addition. A float's bits are
 *    nearly its logarithm: n = max((bits >> 13) - DARKEST, 0), which is 0 for negative light too. With
 *    f = (n & 1023) << 5, the logarithm is n + LOG_CURVE(f), in 1024ths of a stop.
 * 5. With m the largest channel's logarithm, the pixel lies z above the knee, which is at 101.5 nits.
 *        PQ:   z = m - PQ_KNEE.
 *        HLG:  z = m - HLG_KNEE + mul(the luminance's logarithm, HLG_EXCESS_GAMMA).
 *    That channel becomes top = SDR_KNEE + min(z, 0) + KNEE_CURVE(8 * clamp(z, 0, KNEE_TO_PEAK)), and
 *    each channel's logarithm is moved by top - m.
 * 6. GAMMA_CURVE of that is squared three times by mul, to give v. The level is (v + 32) >> 6, saturated. */
#ifndef PX_TONE_CURVES_H
#define PX_TONE_CURVES_H

enum {
    SIGNAL_WHITE = 255 * 64,
    DARKEST = (127 + 3) << 10, /* Light of 2^3 and less is shown as level 0. */
    PQ_KNEE = 24564,
    HLG_KNEE = 29273,
    HLG_EXCESS_GAMMA = 6554, /* A display of 1,000 nits has a gamma of 1.2, and this is 0.2 in Q15. */
    KNEE_TO_PEAK = 3380,
    SDR_KNEE = 32768 - 64 - 1024, /* It lies a stop below white, which is 64 short of overflowing. */
    GREY_RED = 19595,             /* A grey result weighs the mapped levels as PX_GREY does. */
    GREY_BLUE = 7471
};

#define PQ_CURVE 3.41514983e-18f, -3.89382615e-14f, 9.37100775e-10f, 3.47619511e-05f, 7.37603308e-01f
#define HLG_CURVE 6.46627580e-12f, -1.21530088e-08f, 4.43517386e-04f, 1.67188122e+00f
#define PRIMARIES                                                                                            \
    {1.66049100f, -0.07284986f}, {-0.12455047f, -0.00834942f}, {-0.01815076f, 1.11872966f}, {0.2627f, 0.0593f}
#define LOG_CURVE 169, -603, 435, 0
#define KNEE_CURVE -3523, 8273, -7636, 3884, 0
#define GAMMA_CURVE 6022, 1633, 13420, 9027

#endif
