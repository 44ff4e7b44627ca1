"""resize, upsample and preprocess, which are one resampler."""
