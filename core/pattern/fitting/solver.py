"""The compositing solver: moves each copy, softly chooses its motif and mirror, re-seeds the stuck and prunes."""

import math
from collections.abc import Sequence

import numpy as np

from core.pattern.fitting.composite import Context
from core.pattern.fitting.depth import reorder
from core.pattern.fitting.layout import Fit, Instance, Layout, Pose
from core.pattern.matching.align import snap, support
from core.pattern.matching.search import is_plausible
from core.pattern.matching.template import centre_of, every_turn, near_symmetries, template_of
from core.pattern.motif import Motif, affine, turned
from core.system.threads import parallel_map

LEAST_GAIN, MOST_RESEEDS = 10, 5
_RIVALS = 4
_UNLIKELY = -5.0
_SHEAR_PRICE = 0.15
_GHOST, _WORN = 0.05, 0.2


def step(layout: Layout, reseed_with: Sequence[Motif] = (), stuck_alone: bool = False) -> None:
    """One step for every instance, each against the others as they stood. Stuck ones also try `reseed_with` afresh."""
    typical = typical_error(layout)

    def advance(depth: int) -> tuple[dict[Pose, float], Fit]:
        instance = layout.instances[depth]
        reseed = bool(reseed_with) and is_stuck(instance, typical)
        if stuck_alone and not reseed:
            return instance.logits or {instance.pose: 0}, instance.fit
        if (box := layout.box_around(instance.pose, 0.2 if reseed else 0.04)) is None:
            return {instance.pose: 0}, Fit(0, 1, 0)
        context, logits = layout.context(depth, box), dict(instance.logits) or {instance.pose: 0}
        if reseed or not instance.logits:
            instance.reseeds += reseed
            seeds = _best(_symmetric_seeds(instance.pose), context, 3)
            seeds += _best(_fresh_seeds(layout, instance, context, reseed_with), context, 3) if reseed else []
            logits = dict.fromkeys([*logits, *seeds], 0.0)
        # Effort follows the error: a settled copy takes one step, a poor one more, from a coarser start.
        details = (2,) if instance.fit.error < 1.1 * typical + 0.005 else (1, 2, 2)
        return _descend(logits, context, details)

    advanced = parallel_map(advance, range(len(layout.instances)))
    for instance, (logits, fit) in zip(layout.instances, advanced, strict=True):
        instance.pose, instance.logits, instance.fit = max(logits, key=logits.__getitem__), logits, fit
    reorder(layout)


def typical_error(layout: Layout) -> float:
    """The error of a copy that is right, which depends on the picture's noise."""
    return float(np.quantile([instance.fit.error for instance in layout.instances] or [0], 0.3))


def is_worn(layout: Layout) -> bool:
    """What is wrong on most copies is wear, or the painter's hand."""
    return typical_error(layout) > _WORN


def is_stuck(instance: Instance, typical: float) -> bool:
    """Its mask error is high, or it cannot decide which motif it is; and it has attempts left."""
    return instance.reseeds < MOST_RESEEDS and (instance.fit.error > 1.25 * typical + 0.008 or _entropy(instance) > 0.9)


def prune(layout: Layout, most_error: float = 1.0) -> None:
    """Drop the copies that explain almost nothing, or are wrong. Twins each look needless, so they go one at a time."""
    worn = is_worn(layout)
    for instance in sorted(layout.instances, key=lambda instance: instance.fit.gain):
        # A found or repainted motif is a little off everywhere, and a ghost copy would mend that with a corner.
        is_rough = worn or instance.pose.motif.found or instance.pose.motif.inks is not None
        least = LEAST_GAIN + (_GHOST * instance.pose.pixels[..., 3].sum() if is_rough else 0)
        if _is_twin(layout, instance):
            layout.instances.remove(instance)
        elif instance.fit.gain < least + 0.15 * instance.fit.area or instance.fit.error > most_error:
            depth, box = layout.instances.index(instance), layout.box_around(instance.pose, 0)
            instance.fit = fit = instance.pose.fit(layout.context(depth, box)) if box else Fit(0, 1, 0)
            if fit.gain < least + 0.03 * fit.area or fit.error > most_error:
                del layout.instances[depth]


def _is_twin(layout: Layout, instance: Instance) -> bool:
    """Whether it lies right under another copy of its motif, and shows only as a firmer rim."""
    pose = instance.pose
    return instance.fit.area < 0.05 * pose.size**2 and any(
        other.pose.motif is pose.motif and np.abs(np.subtract(other.pose.box, pose.box)).max() < 2 + 0.03 * pose.size
        for other in layout.instances[layout.instances.index(instance) + 1 :]
    )


def _descend(logits: dict[Pose, float], context: Context, details: Sequence[float]) -> tuple[dict[Pose, float], Fit]:
    """The loss is the rivals' mean under softmax(logits), so each logit's natural gradient is that rival's own loss."""
    fits, updated, temperature = {}, {}, 1 + 0.002 * next(iter(logits)).size ** 2
    for pose, logit in logits.items():
        # A copy that hardly shows can overshoot, so a step that does not help is not taken.
        tried = [(each, each.fit(context)) for each in (pose.improved(context, details), pose)]
        moved, fit = max(tried, key=lambda pair: _worth(*pair))
        fits[moved] = fit
        updated[moved] = 0.5 * logit + _worth(moved, fit) / temperature
    top = max(updated.values())
    likely = sorted((pose for pose in updated if updated[pose] - top > _UNLIKELY), key=lambda pose: -updated[pose])
    return {pose: updated[pose] - top for pose in likely[:_RIVALS]}, fits[likely[0]]


def _worth(pose: Pose, fit: Fit) -> float:
    """Of poses that look alike, the one that is only turned and scaled is the one that the designer meant."""
    (a, c), (b, d) = pose.matrix[:2, :2].tolist()
    return fit.gain - (0 if pose.motif.found else _SHEAR_PRICE * abs(a * c + b * d))


def _best(seeds: Sequence[Pose], context: Context, count: int) -> list[Pose]:
    return sorted(seeds, key=lambda seed: -_worth(seed, seed.fit(context, max(1, round(seed.size / 45)))))[:count]


def _symmetric_seeds(pose: Pose) -> list[Pose]:
    return [Pose(pose.motif, pose.matrix @ symmetry) for symmetry in near_symmetries(pose.motif)]


def _fresh_seeds(layout: Layout, instance: Instance, context: Context, motifs: Sequence[Motif]) -> list[Pose]:
    """Each motif in the copy's place at every angle and mirror, snapped to the edges: the few that agree best."""
    pose, hidden = instance.pose, np.zeros(layout.weight.shape, bool)
    hidden[context.top :, context.left :][: len(context.clear), : context.clear.shape[1]] = context.clear < 0.5
    centre, seeds = pose.centre + pose.matrix[:2, :2] @ centre_of(pose.motif), []
    # A wrong pose is often stretched to fit, so every other attempt starts from a plain one of the usual size.
    usual = np.median([each.pose.size for each in layout.instances])
    linear = pose.matrix[:2, :2] if instance.reseeds % 2 else math.sqrt(pose.size * usual) * np.eye(2)
    linear = linear @ turned(0.08 * instance.reseeds)
    for motif in motifs:
        if len((template := template_of(motif, pose.size)).points) >= 12:
            matrices = affine(linear, centre - linear @ centre_of(motif)) @ every_turn(motif)
            snap(layout.edges, template, matrices, hidden, pose.size, 0.1)
            matrices = matrices[is_plausible(matrices, pose.size)]
            found = support(layout.edges, template, matrices, hidden, 0.1)[:, 0]
            seeds += [Pose(motif, matrices[index]) for index in np.argsort(-found, kind="stable")[:10]]
    return seeds


def _entropy(instance: Instance) -> float:
    """Of its choice of motif. Mirrors and turns that tie are only symmetries."""
    chances: dict[Motif, float] = {}
    for pose, logit in instance.logits.items():
        chances[pose.motif] = max(chances.get(pose.motif, 0), math.exp(logit))
    shares = np.array(list(chances.values())) / max(sum(chances.values()), 1e-9)
    return float(-(shares * np.log2(shares)).sum())
