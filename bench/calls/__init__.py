"""The sweep's cases around a model: labels, masks, overlays, warps, frames, pictures, processors and classes.

Each family starts from an ordinary call and changes one or two things about it, on small and large images.
"""

from bench.calls import models, painting, scores, warping

CASES = scores.CASES | painting.CASES | warping.CASES | models.CASES
