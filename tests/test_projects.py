import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from helpers import EXAMPLES, decoded, drawn, example, run

import limner
from core.media import limits

CAT = example("cat.jpg", (150, 100)).source


def repacked(project, change):
    source, buffer = zipfile.ZipFile(io.BytesIO(project)), io.BytesIO()
    members = {name: source.read(name) for name in source.namelist()}
    manifest = json.loads(members["project.json"])
    change(manifest, members)
    with zipfile.ZipFile(buffer, "w") as packed:
        for name, content in (members | {"project.json": json.dumps(manifest)}).items():
            packed.writestr(name, content)
    return buffer.getvalue()


def test_a_project_holds_its_inputs_and_options_change_only_themselves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CAT.save("cat.png")
    shutil.copy(EXAMPLES / "horse.png", "brush.png")
    given = "--strokes 60 --seed 5 --refine --brush brush.png --mask cat.png"
    run(f"paint cat.png {given} -o work.limner -o first.png")
    run(f"paint cat.png {given.replace('--refine', '')} --size 200 -o wanted.png")
    for name in ("cat.png", "brush.png"):
        (tmp_path / name).unlink()
    run("paint work.limner -o again.png")
    run("paint work.limner --size 200 --no-refine -o changed.png")
    content = {file.stem: file.read_bytes() for file in tmp_path.glob("*.png")}
    assert content["again"] == content["first"]
    assert content["changed"] == content["wanted"]
    with pytest.raises(limner.LimnerError, match="overwrite an input"):
        run("paint work.limner -o work.limner")


def test_changes_are_kept_in_order_and_later_ones_follow_them(tmp_path):
    changed = limner.pattern(EXAMPLES / "scatter.png", swap="lotus-rose=jewel-azurite")
    assert (changed.facts.motifs["jewel-azurite"], "lotus-rose" in changed.facts.motifs) == (6, False)
    later = limner.pattern(changed.encode("limner"), recolor={"jewel-azurite": "#d02020"})
    reopened = limner.pattern(project := later.encode("limner"))
    assert reopened.encode("svg") == later.encode("svg") != changed.encode("svg")
    assert "motif/jewel-azurite" in reopened.pictures
    remade = limner.pattern(repacked(project, lambda manifest, _: manifest.update(result=None)))
    assert np.array_equal(drawn(remade.encode("svg")), drawn(later.encode("svg")))
    with pytest.raises(limner.OptionError, match="swap: there is no motif 'lotus-rose'"):
        limner.pattern(project, swap="lotus-rose=cloud-azurite")


def test_a_stopped_job_is_saved_as_it_stood_and_serves_another_tool():
    stopped = next(frame for frame in limner.paint.stream(CAT, strokes=400) if frame.so_far).so_far()
    project = stopped.encode("limner")
    assert limner.paint(project).facts.strokes == stopped.facts.strokes < 400 / 3
    assert limner.trace(project).facts.copies == stopped.facts.strokes
    assert decoded(limner.screen(project).encode("png")).shape == (100, 150, 4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest, _: manifest.update(version=99), "later release"),
        (lambda manifest, _: manifest.update(tool="sculpt"), "damaged"),
        (lambda manifest, _: manifest["inputs"].update(brush="/etc/hostname"), "damaged"),
        (lambda manifest, members: members.pop(manifest["image"]["member"]), "damaged"),
        (lambda manifest, _: manifest["options"].update(strokes=-1), "strokes"),
        (lambda _, members: members.update({"../up": b""}), "leaves the"),
        (lambda _, members: members.update({str(n): b"" for n in range(limits.BOOK_FILES)}), "2,000 files"),
    ],
    ids=range(7),
)
def test_a_bad_project_is_refused(change, cause):
    with pytest.raises(limner.LimnerError, match=cause):
        limner.paint(repacked(limner.paint(CAT, strokes=3, brush="flat").encode("limner"), change))
