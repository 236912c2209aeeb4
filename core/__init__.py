"""Inference for every tool. Never imports gradio, apps or training."""
