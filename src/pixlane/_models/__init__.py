"""Pretrained models: what their configs say of their inputs, and processors that make those inputs."""
