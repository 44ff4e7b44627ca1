"""Frames: images as cameras and decoders store them."""
