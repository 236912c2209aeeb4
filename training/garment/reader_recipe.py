"""How the reader is trained: on made-up flats and doodles, whose truth is known."""

from pathlib import Path

import joblib
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.garment.frame import FINE, Line, Piece
from core.media.pixels import resized, to_bytes
from core.system.arrays import Pixels
from core.system.threads import budget
from training.garment.flats import UNSURE, example
from training.garment.reader import Reader
from training.recipe import Graph, Recipe

_FOR_EACH_CORE, _HELD = 1600, 64
_LINE_WEIGHTS = {Line.NONE: 0.3, Line.BUTTON: 4.0, Line.ZIP: 2.0, Line.CORD: 3.0, Line.FOLD: 1.5}
_PIECE_WEIGHTS = {Piece.BAND: 2.0, Piece.PATCH: 2.0, Piece.COLLAR: 2.0, Piece.INSIDE: 3.0}


class ReaderRecipe(Recipe):
    """Cross-entropy on lines and pieces, and the grain's squared error."""

    name = "flats"
    datasets = ()
    learning_rate = 4e-3
    muon = True

    def __init__(self) -> None:
        self.network: Reader = Reader()

    def prepare(self, data: Path, cache: Path) -> None:
        """Drawing one costs more than a GPU takes to learn from it, so they are drawn once."""
        seeds = ([1, number] for number in range(_FOR_EACH_CORE * budget()))
        drawn = joblib.Parallel(budget())(map(joblib.delayed(example), seeds))
        self._examples = [torch.from_numpy(np.stack(planes)).to(self.device) for planes in zip(*drawn, strict=True)]

    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """One batch, mirrored half of the time."""
        chosen = rng.integers(_HELD, len(self._examples[0]), 48 if self.device.type == "cuda" else 4)
        darkness, lines, pieces, grain = (each[chosen] for each in self._examples)
        if rng.random() < 0.5:
            darkness, lines, pieces, grain = darkness.flip(-1), lines.flip(-1), pieces.flip(-1), -grain.flip(-1)
        with self.fast_arithmetic():
            line_logits, piece_logits, turns = self.network((darkness[:, None] / 255) ** rng.uniform(0.75, 1.3))
        odds, is_known = piece_logits.float().log_softmax(1), pieces < UNSURE
        weights = odds.new_tensor([_PIECE_WEIGHTS.get(piece, 1) for piece in Piece])
        in_cloth = -odds[:, 1:].logsumexp(1) * (pieces > 0) - odds[:, 0] * (pieces == 0)
        named = functional.nll_loss(odds, pieces.long(), weights, ignore_index=UNSURE, reduction="none")
        angle = grain * (2 * np.pi / 256)
        off = (turns - torch.stack([angle.cos(), angle.sin()], 1)).square().sum(1)
        line_weights = odds.new_tensor([_LINE_WEIGHTS.get(line, 1) for line in Line])
        return {
            "lines": 2 * functional.cross_entropy(line_logits, lines.long(), line_weights),
            "pieces": named.mean() + 2 * in_cloth.mean(),
            "grain": (off * is_known * (pieces > 0) * (1 + 2 * (pieces > Piece.BODY))).mean(),
        }

    def validate(self) -> dict[str, float]:
        """Overlaps with the truth."""
        _, lines, pieces, found_lines, found_pieces = self._read(_HELD)

        def overlap(first: Tensor, second: Tensor) -> float:
            return ((first & second).sum() / (first | second).sum().clamp(min=1)).item()

        known = found_pieces * (pieces < UNSURE)
        return (
            {"silhouette_iou": overlap(pieces > 0, found_pieces > 0)}
            | {f"{each.name.lower()}_iou": overlap(lines == each, found_lines == each) for each in list(Line)[1:]}
            | {f"{each.name.lower()}_iou": overlap(pieces == each, known == each) for each in list(Piece)[2:]}
        )

    def sheet(self) -> Pixels:
        """Rows of drawings, their lines and their pieces as read."""
        darkness, _, _, lines, pieces = (np.hstack(list(each.cpu().numpy())) for each in self._read(6))
        key = np.random.default_rng(1).random((len(Line), 3)) * np.sign(np.arange(len(Line)))[:, None]
        rows = np.dstack([darkness / 255] * 3), key[lines], key[pieces]
        return to_bytes(1 - np.vstack([resized(row, (6 * FINE // 2, FINE // 2)) for row in rows]))

    def graphs(self) -> list[Graph]:
        """One."""
        return [Graph({"darkness": torch.rand(2, 1, FINE, FINE) ** 9}, ("lines", "pieces", "grain"))]

    def _read(self, count: int) -> tuple[Tensor, ...]:
        darkness, lines, pieces, _ = (each[:count].to(self.device) for each in self._examples)
        read = [[each.argmax(1) for each in self.network(some[:, None] / 255)[:2]] for some in darkness.split(8)]
        return darkness, lines, pieces, *(torch.cat(each) for each in zip(*read, strict=True))
