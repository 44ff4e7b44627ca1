"""Warps: transforms, and the operator that samples an image through them."""
