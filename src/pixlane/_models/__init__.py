"""Pretrained models: what their configs say of their inputs."""
