from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest
from helpers import drawn

from core.media.canvas import Canvas
from core.media.pixels import psnr
from core.vector.raster import Raster, render
from core.vector.scene import FLAT, LINEAR, RADIAL, Fill, Scene, Shape, polygon
from core.vector.svg.write import SvgPart, write_svg

RED = Fill(np.array([[1.0, 0, 0, 1]]))
WIDTH, HEIGHT = 56, 72


def blob(rng, centre, radius, curves=4):
    angles = np.linspace(0, 2 * np.pi, 3 * curves, endpoint=False)
    reach = radius * rng.uniform(0.8, 1.2, len(angles))
    return (centre + np.stack([reach * np.cos(angles), reach * np.sin(angles)], 1)).reshape(-1, 3, 2)


def random_scene(seed, paths=7, spreads=3):
    """Blobs with holes and every kind of fill, some of them partly off the canvas."""
    rng = np.random.default_rng(seed)
    shapes = []
    for index in range(paths):
        centre, radius, even_odd = rng.uniform(0, (WIDTH, HEIGHT)), rng.uniform(10, 26), bool(index % 2)
        hole = blob(rng, centre, radius / 3)
        kind = (FLAT, LINEAR, RADIAL)[index % 3]
        colours = rng.uniform(0.1, 0.9, (1 if kind == FLAT else 3, 4))
        colours[:, 3] = 1 if index == 3 else colours[:, 3]
        frame = np.array([[1, 0.3719, -centre @ (1, 0.3719)], [0, 1, -centre[1]]]) / radius
        offsets = np.array([0.1, 0.45, 0.9])[: len(colours)]
        fill = Fill(colours, offsets, kind, int(rng.integers(spreads)), frame, (0.3, -0.2))
        contours = [blob(rng, centre, radius), hole if even_odd else hole.reshape(-1, 2)[::-1].reshape(-1, 3, 2)]
        shapes.append(Shape(contours, fill, "test", even_odd))
    return Scene.pack(WIDTH, HEIGHT, shapes)


def slow_coverage(corners, even_odd, samples=24):
    """The obvious twin: the winding number at many points of each pixel."""
    y, x = (np.indices((HEIGHT * samples, WIDTH * samples)) + 0.5) / samples
    winding = np.zeros(x.shape, int)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, -1, 0), strict=True):
        side = (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
        winding += 1 * ((y0 <= y) & (y < y1) & (side > 0)) - 1 * ((y1 <= y) & (y < y0) & (side < 0))
    inside = winding % 2 == 1 if even_odd else winding != 0
    return inside.reshape(HEIGHT, samples, WIDTH, samples).mean((1, 3))


def polygon_scene(corners, even_odd=False):
    return Scene.pack(WIDTH, HEIGHT, [Shape([polygon(np.array(corners, float))], RED, "test", even_odd)])


@pytest.mark.parametrize("seed", range(4))
def test_a_triangle_covers_its_exact_area(seed):
    corners = np.random.default_rng(seed).uniform(-30, 100, (3, 2))
    # The twin's own sampling error is up to one row of samples.
    assert np.abs(render(polygon_scene(corners))[..., 3] - slow_coverage(corners, False)).max() < 1 / 24


@pytest.mark.parametrize("even_odd", [False, True])
def test_a_self_intersecting_star_follows_its_fill_rule(even_odd):
    angles = 4 * np.pi / 5 * np.arange(5)
    corners = np.stack([28 + 26 * np.sin(angles), 36 - 26 * np.cos(angles)], 1)
    alpha = render(polygon_scene(corners, even_odd))[..., 3]
    assert alpha[36, 28] == (0 if even_odd else 1)
    # Mean winding stands for coverage everywhere but in the few pixels where edges cross.
    assert (np.abs(alpha - slow_coverage(corners, even_odd)) > 0.05).sum() <= 10


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_supersampled_resvg(seed):
    scene = random_scene(seed, spreads=2)
    large = drawn(write_svg([SvgPart(scene, 40_000)], Canvas(WIDTH, HEIGHT)).encode(), (8 * WIDTH, 8 * HEIGHT))
    assert psnr(render(scene), large.reshape(HEIGHT, 8, WIDTH, 8, 4).mean((1, 3))) > 45


@pytest.mark.parametrize(("name", "step"), [("points", 0.1), ("colours", 0.004), ("offsets", 0.0005)])
@pytest.mark.parametrize("seed", range(3))
def test_gradients_match_finite_differences(seed, name, step):
    scene, rng = random_scene(seed), np.random.default_rng(seed)
    y, x = np.indices((HEIGHT, WIDTH))[..., None]
    weights = np.sin(x / 9 + rng.uniform(0, 6, 4)) * np.cos(y / 11 + rng.uniform(0, 6, 4))
    analytic = getattr(Raster(scene).backward(weights), name).ravel()
    values = getattr(scene, name)

    def loss(index, change):
        moved = values.copy()
        moved.ravel()[index] += change
        # Opacity cannot pass 1, so there the difference is one-sided.
        moved = moved.clip(max=1) if name == "colours" else moved
        return (render(replace(scene, **{name: moved})) * weights).sum(), moved.ravel()[index]

    chosen = rng.choice(values.size, min(60, values.size), replace=False)
    numeric = [np.divide(*np.subtract(loss(index, step), loss(index, -step))) for index in chosen]
    # Points also change how a curve is flattened, which the finite difference sees and the gradient should not.
    # A stop that passes a pixel's centre within the step puts a kink in the difference.
    tolerance = {"points": 0.12, "colours": 0.01, "offsets": 0.03}[name]
    assert np.linalg.norm(analytic[chosen] - numeric) < tolerance * np.linalg.norm(numeric)


def test_an_edge_on_a_pixel_boundary_still_has_a_gradient():
    scene = polygon_scene([(10, 10), (30, 10), (30, 40), (10, 40)])
    weights = np.zeros((HEIGHT, WIDTH, 4))
    weights[..., 3] = 1
    gradient = Raster(scene).backward(weights).points
    assert (gradient * (scene.points - (20, 25))).sum() == pytest.approx(2 * 20 * 30, rel=1e-3)


@pytest.mark.parametrize(
    "corners",
    [[(5, 5)] * 3, [(5, 5), (40, 40), (20, 20)], [(-90, 5), (-20, 5), (-20, 50)], [(0, 900), (50, 900), (9, 990)]],
    ids=["point", "line", "left", "below"],
)
def test_degenerate_and_off_canvas_paths_draw_nothing(corners):
    raster = Raster(polygon_scene(corners))
    gradients = raster.backward(np.ones_like(raster.image))
    assert raster.image.max() < 1e-3
    assert np.isfinite(gradients.points).all()


def test_a_path_far_larger_than_the_canvas_fills_it():
    assert render(polygon_scene([(-1e6, -1e6), (3e6, -1e6), (-1e6, 3e6)]))[..., 3].min() == 1


def test_an_empty_scene_is_clear_and_a_broken_one_is_refused():
    assert not render(Scene.pack(4, 3, [])).any()
    with pytest.raises(ValueError, match="finite"):
        render(polygon_scene([(0, 0), (np.nan, 1), (5, 5)]))


def checksum(seed):
    raster = Raster(random_scene(seed, paths=40))
    return raster.image.tobytes() + raster.backward(raster.image).points.tobytes()


def test_jobs_side_by_side_and_after_a_fork_get_the_same_result():
    alone = [checksum(seed) for seed in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(checksum, range(6))) == alone
    with get_context("fork").Pool(1) as pool:
        assert pool.apply_async(checksum, [0]).get(60) == alone[0]


def test_paths_past_the_tapes_depth_are_drawn_but_get_no_gradient():
    cover = [polygon(np.array([[-1.0, -1], [9, -1], [9, 9], [-1, 9]]))]
    raster = Raster(Scene.pack(8, 8, [Shape(cover, Fill(np.array([[1, 0, 0, 0.01]])), "veil")] * 200))
    assert raster.image[4, 4, 3] == pytest.approx(1 - 0.99**200, abs=1e-4)
    pulled = raster.backward(np.ones((8, 8, 4))).colours[:, 0] > 0
    assert pulled.tolist() == [False] * 122 + [True] * 78
