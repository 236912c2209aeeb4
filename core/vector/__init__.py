"""Scenes, the differentiable rasterizer and tracing."""
