"""multiply and complex_multiply."""
