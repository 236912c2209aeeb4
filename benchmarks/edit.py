"""The edit's speed, and its results by judges that it never optimises against."""

import difflib
import resource
import subprocess
import time
from pathlib import Path
from typing import Annotated
from unittest import mock

import cv2
import numpy as np
import open_clip
import timm
import torch
import typer
from PIL import Image
from torch import Tensor
from torch.nn import functional

from benchmarks.common import Data, at_size, contact_sheet, drawn, row
from core.edit.flat.palette import SWATCHES
from core.edit.run import edit
from core.edit.spec import EditOptions
from core.media import encode
from core.media.picture import Picture, read_picture
from core.media.pixels import fitted, on_white, to_bytes
from core.system.arrays import Bools, Floats
from core.tool import EXAMPLES, result_of

CASES = (
    ("photos/girl.jpg", "a vampire"),
    ("cat.jpg", "a tiger"),
    ("astronaut.jpg", "a zombie"),
    ("photos/house.jpg", "a haunted house at night"),
    ("photos/dog.jpg", "a wolf"),
    ("photos/flowers.jpg", "stained glass"),
    ("../faults/logo-lettering.jpg", "autumn"),
    ("clipart/rubber_duck2_ganson.svg", "a pirate duck"),
    ("clipart/emperor_penguin_ralf_ste_01.svg", "a parrot"),
    ("clipart/apple_bitten_dan_gerhard_01.svg", "a Halloween pumpkin"),
    ("clipart/menu_example_.svg", "neon lights"),
    ("clipart/stylized_wolf_head_geral_01.svg", "a fire dragon logo"),
    ("photos/baby.jpg", "marble statues"),
    ("photos/path.jpg", "a snowy winter field"),
    ("photos/waves.jpg", "a Japanese woodblock print by Hokusai"),
    ("photos/city.jpg", "a cyberpunk city with neon lights"),
    ("photos/guitar.jpg", "an oil painting by Van Gogh"),
    ("photos/sumac.jpg", "cherry blossom in spring"),
    ("logo.jpg", "a tropical sunset"),
    ("../faults/logo-q75.jpg", "the deep ocean"),
    ("clipart/ornamental_jk_r.svg", "ice and frost"),
    ("clipart/head6.svg", "Santa Claus"),
    ("clipart/dinosauro_architetto_fra_01.svg", "a red dragon"),
    ("clipart/flowerandpot_daniel_ste_r.svg", "a sunflower"),
)
GROUPS = ("Photos, tuned on", "Flat art, tuned on", "Other photos", "Other flat art")
"""Of six cases each."""
LETTERING = {
    6: (((0, 0.62, 1, 0.75), "HARBOR & SONS"), ((0, 0.815, 1, 0.94), "Coffee Roasters · Est. 1987")),
    18: (((0.1, 0.675, 0.9, 0.815), "REGATTA"), ((0.1, 0.835, 0.9, 0.93), "Sailing Club 1924")),
    19: (((0.59, 0.3, 1, 0.7), "Orbe"),),
}
"""By case: each line's box, as shares of the picture, and its text."""


def load(data: Path, name: str) -> Picture:
    """A file of the data set, or an example."""
    file = data / name if "/" in name else EXAMPLES / name
    return at_size(file) if name.startswith("photos") else read_picture(file)


class Judges:
    """CLIP ViT-B/16 for the prompt, and ResNet-50's third stage for the structure."""

    def __init__(self) -> None:
        self._clip = open_clip.create_model("ViT-B-16-quickgelu", pretrained="openai").eval()
        self._resnet = timm.create_model(
            "resnet50.a1_in1k", pretrained=True, features_only=True, out_indices=[3]
        ).eval()

    @torch.no_grad()
    def __call__(self, before: Floats, after: Floats, prompt: str) -> tuple[float, float]:
        """The rise in cosine to the prompt; and the root mean square change in the cosines between all places."""
        text = self._clip.encode_text(open_clip.tokenize([prompt]), normalize=True)[0]
        cosines = self._clip.encode_image(_batch(before, after, side=224), normalize=True) @ text
        features = self._resnet(_batch(before, after, side=320))[0].flatten(2)
        units = functional.normalize(features - features.mean(2, keepdim=True), dim=1)
        return float(cosines[1] - cosines[0]), float((units.mT @ units).diff(dim=0).square().mean().sqrt())


def _batch(*pictures: Floats, side: int) -> Tensor:
    views = np.stack([cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA) for picture in pictures])
    return (
        torch.tensor((views - open_clip.OPENAI_DATASET_MEAN) / open_clip.OPENAI_DATASET_STD).float().permute(0, 3, 1, 2)
    )


def legibility(before: Floats, after: Floats, box: tuple[float, ...], text: str) -> tuple[float, float]:
    """The overlap of a line's ink with the original's, and how much of its text Tesseract reads."""
    left, top, right, bottom = (np.array(box) * np.tile(before.shape[1::-1], 2)).astype(int)
    crops = [picture[top:bottom, left:right] for picture in (before, after)]

    def ink(crop: Floats) -> Bools:
        distances = np.linalg.norm(crop - crop[0, 0], axis=-1)
        return np.asarray(distances > 0.5 * np.quantile(distances, 0.99))

    page = encode.png(to_bytes(crops[1]))
    read = subprocess.run(["tesseract", "-", "-", "--psm", "7"], input=page, capture_output=True, check=True).stdout
    wanted, found = ("".join(filter(str.isalnum, each)) for each in (text, read.decode()))
    first, second = map(ink, crops)
    return (first & second).sum() / (first | second).sum(), difflib.SequenceMatcher(None, wanted, found).ratio()


def main(
    data: Data,
    results: Annotated[Path, typer.Option(help="The folder of the SVGs. One that is there already is only scored.")],
    quality: str = "standard",
    only: str | None = None,
    blind: Annotated[bool, typer.Option(help="Without the palette model: every swatch is as likely.")] = False,
    case: Annotated[list[int] | None, typer.Option(help="Run only these, from 0. May be repeated.")] = None,
) -> None:
    """Warm, with photos at 512 px. The folder also gets a sheet of the pictures before and after."""
    numbers, seconds = case or range(len(CASES)), {}
    if blind:
        mock.patch("core.edit.run.affinities", return_value=np.zeros(len(SWATCHES))).start()
    results.mkdir(parents=True, exist_ok=True)
    if missing := [number for number in numbers if not (results / f"{number}.svg").exists()]:
        for name in ("cat.jpg", "logo.jpg"):
            frames = edit(load(data, name), EditOptions(prompt="warm", quality="draft"))
            next(frame for frame in frames if getattr(frame, "progress", 1) > 0.4)
    for number in missing:
        (name, prompt), started = CASES[number], time.perf_counter()
        options = EditOptions.model_validate({"prompt": prompt, "quality": quality, "only": only})
        result_of(edit(load(data, name), options)).save(results / f"{number}.svg")
        seconds[number] = time.perf_counter() - started
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")
    judges, scores, shown, lines = Judges(), {}, [], []
    row("Picture", "Prompt", "Gain", "Structure", "Seconds")
    for number in numbers:
        picture, svg = load(data, CASES[number][0]), (results / f"{number}.svg").read_bytes()
        shown += (pair := [on_white(picture.floats(size := fitted(*picture.size, 512))), drawn(svg, size)])
        scores[number] = [*judges(pair[0], pair[1], CASES[number][1]), seconds.get(number, np.nan)]
        row(*CASES[number], *(f"{score:.3f}" for score in scores[number]))
        for box, text in LETTERING.get(number, ()):
            size = fitted(*picture.size, 1200)
            lines.append((text, *legibility(on_white(picture.floats(size)), drawn(svg, size), box, text)))
    for index, group in enumerate(GROUPS):
        if own := [each for number, each in scores.items() if number // 6 == index]:
            row(group, "", *(f"{score:.3f}" for score in np.mean(own, axis=0)))
    row("Lettering", "Overlap", "Read")
    for line in lines:
        row(*line)
    Image.fromarray(contact_sheet(shown, 6)).save(results / "sheet.png")


if __name__ == "__main__":
    typer.run(main)
