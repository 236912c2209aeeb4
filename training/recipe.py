"""What the shared loop needs to know of a model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from core.system.arrays import Pixels


@dataclass(frozen=True)
class Graph:
    """A network, or one part of it, as it is exported."""

    example: dict[str, Tensor]
    """Named inputs. Their first axis is the batch."""
    outputs: tuple[str, ...]
    free_axes: tuple[int, ...] = (0,)
    """The axes of its inputs that may have any size."""
    part: str = ""
    """The attribute of the network that holds this part."""


def has_bfloat16(device: torch.device) -> bool:
    """Elsewhere it is emulated, many times more slowly than float32."""
    return device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()


class Recipe(ABC):
    """A network with its data and losses. All chance comes from the generators that are passed in."""

    name: ClassVar[str]
    datasets: ClassVar[tuple[str, ...]]
    """Folders of the data set that it trains on."""
    learning_rate: ClassVar[float]
    muon: ClassVar[bool] = False
    """Whether Muon trains its convolution kernels, in place of Adam."""
    added: ClassVar[tuple[str, ...]] = ()
    """Tensors that older weights and checkpoints lack. They are the network's last, and start as zeros."""
    steps_taken = range(0)
    """In this run, numbered from the first that the model ever took."""
    network: nn.Module
    critic: nn.Module | None = None
    """An adversary. It has its own optimiser, is kept in checkpoints, and is not exported."""

    @property
    def device(self) -> torch.device:
        """Where the loop put the network."""
        return next(self.network.parameters()).device

    @property
    def trained(self) -> nn.ModuleDict:
        """All that has weights to learn."""
        return nn.ModuleDict({"network": self.network} | ({"critic": self.critic} if self.critic else {}))

    def fast_arithmetic(self) -> torch.autocast:
        """bfloat16 while training, on hardware that has it."""
        return torch.autocast(self.device.type, torch.bfloat16, self.network.training and has_bfloat16(self.device))

    @abstractmethod
    def prepare(self, data: Path, cache: Path) -> None:
        """Read the training data, keeping whatever is slow to make under `cache`."""

    @abstractmethod
    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """The weighted loss terms of one fresh batch. `progress` runs from 0 to 1."""

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """Scores on data that is never trained on."""

    @abstractmethod
    def sheet(self) -> Pixels:
        """A picture of the network's work on validation data."""

    @abstractmethod
    def graphs(self) -> list[Graph]:
        """What is exported. Between them, the graphs hold every tensor that is trained."""
