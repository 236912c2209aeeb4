"""CLIP ViT-B/32 from the Hub: loaded once."""

import re
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.nn import functional

from core.edit.transformer import Weights
from core.edit.vision import VisionTower
from core.errors import LimnerError
from core.system import memory

ARCHITECTURE = "ViT-B-32-quickgelu"

# CLIP reads: with "a" in the text, an edit draws the letter A. So these have no articles, and a prompt loses its first.
TEMPLATES = (
    "{}", "{}.", "photo of {}.", "good photo of {}", "close-up photo of {}", "cropped photo of {}",
    "bright photo of {}", "dark photo of {}", "painting of {}", "rendering of {}", "{} art", "drawing of {}",
)  # fmt: skip
_WRITTEN = ('the word "{}"', 'text that says "{}"', 'sign that reads "{}"')
_loading = Lock()


class Clip:
    """Both towers. Text is rare, so its weights are mapped from the file for each prompt and not kept."""

    def __init__(self, file: Path, quantize: bool) -> None:
        self._file = file
        self.device = torch.device("cpu")
        self._weights = Weights(quantize)
        self.images = VisionTower(lambda name: self._mapped(name).clone(), self._weights)
        self.text = lru_cache(256)(self._embed_text)

    def to_device(self) -> torch.device:
        """Move the image tower to the GPU, if there is one."""
        # After a fork torch rebuilds its pool at the first use, and fails if two threads get there at once.
        torch.set_num_threads(1)
        if self.device.type == "cpu" and torch.cuda.is_available():
            self._weights.to_cuda()
            self.device = torch.device("cuda")
        return self.device

    def _mapped(self, name: str) -> Tensor:
        with safe_open(self._file, "pt") as weights:
            tensor: Tensor = weights.get_tensor(name)
            return tensor.float()

    @torch.no_grad()
    def _embed_text(self, prompt: str, unwritten: float = 0) -> Tensor:
        """The prompt's unit embedding, averaged over templates, and moved so far away from that of its letters."""
        import open_clip

        subject = re.sub(r"(?i)^\s*an?\s+", "", prompt)
        tokens = open_clip.tokenize([template.format(subject) for template in (*TEMPLATES, *_WRITTEN)])
        # Attention is causal, so the padding after the longest text can be left out.
        ends = tokens.argmax(dim=1)
        tokens = tokens[:, : int(ends.max()) + 1]
        settings = open_clip.get_model_config(ARCHITECTURE)["text_cfg"]
        with torch.device("meta"):
            block = open_clip.transformer.ResidualAttentionBlock(
                settings["width"], settings["heads"], act_layer=open_clip.transformer.QuickGELU
            )
        mask = torch.nn.Transformer.generate_square_subsequent_mask(tokens.shape[1])
        state = self._mapped("token_embedding.weight")[tokens] + self._mapped("positional_embedding")[: tokens.shape[1]]
        for layer in range(settings["layers"]):
            weights = {name: self._mapped(f"transformer.resblocks.{layer}.{name}") for name in block.state_dict()}
            state = torch.func.functional_call(block, weights, (state,), {"attn_mask": mask})
        norm = self._mapped("ln_final.weight"), self._mapped("ln_final.bias")
        final = functional.layer_norm(state[torch.arange(len(state)), ends], state.shape[-1:], *norm)
        embeddings = functional.normalize(final @ self._mapped("text_projection"), dim=-1)
        meant, written = (functional.normalize(each.mean(0), dim=0) for each in embeddings.split(len(TEMPLATES)))
        return functional.normalize(meant + unwritten * (meant - written), dim=0)


def load_clip(file: Path) -> Clip:
    """The process's one copy."""
    with _loading:
        return _load(file)


@cache
def _load(file: Path) -> Clip:
    # Views are spread over the shared pool, which a second, spinning pool inside torch would only fight.
    torch.set_num_threads(1)
    try:
        clip = Clip(file, quantize=not torch.cuda.is_available())
    except SafetensorError:
        raise LimnerError(f"{file.resolve()}: the CLIP download is damaged; delete it and try again") from None
    memory.give_back()
    memory.reuse_pages()
    return clip
