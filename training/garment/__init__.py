"""The sketch encoder and the StyleGAN2 generator of `garment`."""
