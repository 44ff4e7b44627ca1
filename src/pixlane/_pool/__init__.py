"""max_pool and max_unpool."""
