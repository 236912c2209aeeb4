"""The edit's speed, and its gain by a judge that it never optimises against: CLIP ViT-B/16."""

import resource
import time
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import open_clip
import torch
import typer
from PIL import Image, ImageDraw, ImageFont

from benchmarks.common import Data, at_size, contact_sheet, drawn, row
from core.edit.run import edit
from core.edit.spec import EDIT, EditOptions
from core.media.picture import Picture, read_picture
from core.media.pixels import fitted, on_white
from core.system.arrays import Floats
from core.tool import Result

CASES = (
    ("photos/girl.jpg", "a marble statue"),
    ("photos/dog.jpg", "a wolf"),
    ("photos/house.jpg", "a haunted house at night"),
    ("photos/baby.jpg", "a clown"),
    ("photos/city.jpg", "a cyberpunk city with neon lights"),
    ("photos/flowers.jpg", "stained glass"),
    ("photos/path.jpg", "a snowy winter forest"),
    ("photos/waves.jpg", "a Japanese woodblock print by Hokusai"),
    ("clipart/stylized_wolf_head_geral_01.svg", "a fire dragon logo"),
    ("clipart/emperor_penguin_ralf_ste_01.svg", "a parrot"),
    ("clipart/apple_bitten_dan_gerhard_01.svg", "a Halloween pumpkin"),
    ("FROST", "letters made of ice"),
)


def load(data: Path, name: str) -> Picture:
    """A file of the data set, or a word set in type."""
    if "/" in name:
        return read_picture(data / name) if name.endswith(".svg") else at_size(data / name)
    page = Image.new("RGBA", (512, 256), "white")
    ImageDraw.Draw(page).text((256, 128), name, "#333", ImageFont.load_default(140), anchor="mm", stroke_width=5)
    return Picture(name, page)


def run(picture: Picture, prompt: str, quality: str) -> tuple[Floats, list[float]]:
    """The edited picture; and the seconds in all, to the first preview, and between previews at most."""
    options, times = EDIT.validate({"prompt": prompt, "quality": quality}), [time.perf_counter()]
    assert isinstance(options, EditOptions)
    for frame in edit(picture, options):
        if isinstance(frame, Result):
            svg = frame.encoders["svg"]()
        if frame.view is not None:
            times.append(time.perf_counter())
    return drawn(svg, fitted(*picture.size, 512)), [times[-1] - times[0], times[1] - times[0], np.diff(times[1:]).max()]


def judge(pairs: list[tuple[Floats, Floats]], prompts: list[str]) -> list[float]:
    """How much nearer its prompt the second picture of each pair is than the first, by cosine."""
    model = open_clip.create_model("ViT-B-16-quickgelu", pretrained="openai").eval()
    gains = []
    with torch.no_grad():
        for pair, prompt in zip(pairs, prompts, strict=True):
            views = np.stack([cv2.resize(picture, (224, 224), interpolation=cv2.INTER_AREA) for picture in pair])
            normalised = torch.tensor((views - open_clip.OPENAI_DATASET_MEAN) / open_clip.OPENAI_DATASET_STD).float()
            embeddings = model.encode_image(normalised.permute(0, 3, 1, 2), normalize=True)
            before, after = embeddings @ model.encode_text(open_clip.tokenize([prompt]), normalize=True)[0]
            gains.append(float(after - before))
    return gains


def main(
    data: Data,
    quality: str = "standard",
    case: Annotated[list[int] | None, typer.Option(help="Run only these, from 0. May be repeated.")] = None,
    sheet: Annotated[Path | None, typer.Option(help="Save the pictures before and after here.")] = None,
) -> None:
    """Warm, at 512 px."""
    cases = [CASES[index] for index in case or range(len(CASES))]
    next(frame for frame in edit(load(data, "A"), EditOptions(prompt="warm")) if getattr(frame, "so_far", None))
    pairs, timings = [], []
    for name, prompt in cases:
        picture = load(data, name)
        after, timing = run(picture, prompt, quality)
        pairs.append((on_white(picture.floats(fitted(*picture.size, 512))), after))
        timings.append(timing)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")
    gains = judge(pairs, [prompt for _, prompt in cases])
    row("Picture", "Prompt", "Gain", "Seconds", "First preview", "Longest wait")
    for (name, prompt), gain, timing in zip(cases, gains, timings, strict=True):
        row(name, prompt, f"{gain:+.3f}", *timing)
    row("Mean", "", f"{np.mean(gains):+.3f}", *np.mean(timings, axis=0))
    if sheet is not None:
        Image.fromarray(contact_sheet([picture for pair in pairs for picture in pair], 6)).save(sheet)


if __name__ == "__main__":
    typer.run(main)
