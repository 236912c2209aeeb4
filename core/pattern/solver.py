"""The compositing solver: moves each copy, softly chooses its motif and mirror, re-seeds the stuck and prunes."""

import math
from collections.abc import Sequence

import numpy as np

from core.pattern.composite import Context
from core.pattern.depth import reorder
from core.pattern.layout import Fit, Instance, Layout, Pose
from core.pattern.motif import Motif
from core.pattern.template import about_centre, centre_of, near_symmetries
from core.threads import parallel_map

LEAST_GAIN = 10
_RIVALS = 4
_UNLIKELY = -5.0
_SHEAR_PRICE = 0.15


def step(layout: Layout, reseed_with: Sequence[Motif] = ()) -> None:
    """One step for every instance, each against the others as they stood. Stuck ones also try `reseed_with` afresh."""
    errors = np.array([instance.fit.error for instance in layout.instances])
    typical = float(np.quantile(errors, 0.3)) if len(errors) else 0.0

    def advance(depth: int) -> tuple[dict[Pose, float], Fit]:
        instance = layout.instances[depth]
        stuck = instance.fit.error > 1.25 * typical + 0.012 or _entropy(instance) > 0.9
        reseed = bool(reseed_with) and stuck and instance.reseeds < 3
        if (box := layout.box_around(instance.pose, 0.2 if reseed else 0.04)) is None:
            return {instance.pose: 0}, Fit(0, 1, 0)
        context, logits = layout.context(depth, box), dict(instance.logits) or {instance.pose: 0}
        if reseed or not instance.logits:
            instance.reseeds += reseed
            seeds = _seeds(instance.pose, context, reseed_with if reseed else ())
            logits = dict.fromkeys([*logits, *seeds], 0.0)
        # Effort follows the error: a settled copy takes one step, a poor one more, from a coarser start.
        details = (2,) if instance.fit.error < 1.1 * typical + 0.005 else (1, 2, 2)
        return _descend(logits, context, details)

    for instance, (logits, fit) in zip(layout.instances, parallel_map(advance, range(len(errors))), strict=True):
        instance.pose, instance.logits, instance.fit = max(logits, key=logits.__getitem__), logits, fit
    reorder(layout)


def prune(layout: Layout, most_error: float = 1.0) -> None:
    """Drop the copies that explain almost nothing, or are wrong. Twins each look needless, so they go one at a time."""
    for instance in sorted(layout.instances, key=lambda instance: instance.fit.gain):
        if instance.fit.gain < LEAST_GAIN + 0.15 * instance.fit.area or instance.fit.error > most_error:
            depth, box = layout.instances.index(instance), layout.box_around(instance.pose, 0)
            instance.fit = fit = instance.pose.fit(layout.context(depth, box)) if box else Fit(0, 1, 0)
            if fit.gain < LEAST_GAIN + 0.03 * fit.area or fit.error > most_error:
                del layout.instances[depth]


def _descend(logits: dict[Pose, float], context: Context, details: Sequence[float]) -> tuple[dict[Pose, float], Fit]:
    """The loss is the rivals' mean under softmax(logits), so each logit's natural gradient is that rival's own loss."""
    fits = {}
    updated = {}
    for pose, logit in logits.items():
        moved = pose.improved(context, details)
        fits[moved] = fit = moved.fit(context)
        updated[moved] = 0.5 * logit + _worth(moved, fit) / (1 + 0.002 * pose.size**2)
    top = max(updated.values())
    likely = sorted((pose for pose in updated if updated[pose] - top > _UNLIKELY), key=lambda pose: -updated[pose])
    return {pose: updated[pose] - top for pose in likely[:_RIVALS]}, fits[likely[0]]


def _worth(pose: Pose, fit: Fit) -> float:
    """Of poses that look alike, the one that is only turned and scaled is the one that the designer meant."""
    (a, c), (b, d) = pose.matrix[:2, :2].tolist()
    return fit.gain - (0 if pose.motif.found else _SHEAR_PRICE * abs(a * c + b * d))


def _seeds(pose: Pose, context: Context, motifs: Sequence[Motif]) -> list[Pose]:
    """The most promising other poses in the same place: near symmetries, and `motifs` at every angle and mirror."""
    seeds = [Pose(pose.motif, pose.matrix @ symmetry) for symmetry in near_symmetries(pose.motif)]
    stride = max(1, round(pose.size / 36))
    seeds = sorted(seeds, key=lambda seed: -_worth(seed, seed.fit(context, stride)))[:3]
    blind = []
    for motif in motifs:
        centred = pose.matrix.copy()
        centred[:2, 2] += centred[:2, :2] @ (centre_of(pose.motif) - centre_of(motif))
        turns = (about_centre(motif, math.tau * step / 20, mirror) for step in range(20) for mirror in (False, True))
        blind += [Pose(motif, centred @ turn) for turn in turns]
    blind = sorted(blind, key=lambda seed: -seed.fit(context, stride + 1).gain)[:4]
    return [*seeds, *(seed.improved(context, (0.25, 0.35, 0.5, 0.7)) for seed in blind)]


def _entropy(instance: Instance) -> float:
    """Of its choice of motif. Mirrors and turns that tie are only symmetries."""
    chances: dict[Motif, float] = {}
    for pose, logit in instance.logits.items():
        chances[pose.motif] = max(chances.get(pose.motif, 0), math.exp(logit))
    shares = np.array(list(chances.values())) / max(sum(chances.values()), 1e-9)
    return float(-(shares * np.log2(shares)).sum())
