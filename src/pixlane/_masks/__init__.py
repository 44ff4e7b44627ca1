"""Labels, masks and overlays: from a model's output to the screen."""
