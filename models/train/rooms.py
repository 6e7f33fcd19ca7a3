"""Draws what a cornea or a spectacle lens mirrors. Each drawing runs from 0 to 1."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from drawing import SIDE, Pen, Picture, R, X, Y, cell, soften, step


def _bars(pen: Pen, along: Picture) -> Picture:
    pitch = pen.scale(0.05, 0.6)
    phase = (along + pen.uniform(0, 0.3) * pitch * np.sin(along * pen.uniform(2, 12))) / pitch + pen.uniform(0, 1)
    return step((np.abs(phase % 1 - 0.5) - pen.uniform(0.03, 0.3)) * pitch, 0.008)


def _blinds(pen: Pen) -> Picture:
    return _bars(pen, pen.axes(0.1 if pen.chance(0.7) else 2)[pen.chance(0.6)])


def _panes(pen: Pen) -> Picture:
    x, y = pen.axes(0.1 if pen.chance(0.75) else 2)
    return _bars(pen, x + pen.normal(0.2) * x * y) * _bars(pen, y + pen.normal(0.2) * x * y)


def _foliage(pen: Pen) -> Picture:
    coarsest = pen.scale(5, 45)
    return step(pen.fractal(coarsest, coarsest * pen.scale(1, 10)) - pen.uniform(-0.7, 0.9), pen.scale(0.04, 0.8))


def _web(pen: Pen) -> Picture:
    """Draws thin bars that wander and cross: a grille, twigs or cables, dark or lit."""
    cells, width, light = pen.scale(5, 30), pen.scale(0.006, 0.03), np.ones_like(X)
    for _ in range(pen.count(1, 3)):
        if pen.chance(0.5):
            line = soften(pen.noise(cells), 1.5)
        else:
            line = np.sin(cells * (pen.axes(2)[0] + pen.scale(0.03, 0.4) * pen.noise(pen.scale(3, 8))))
        slope = np.hypot(*np.gradient(line)) * (SIDE / 3) + 1
        light = light * step(np.abs(line) / slope - width, 0.008)
    if pen.chance(0.3):
        light = light * (1 - pen.uniform(0.2, 0.6) * step(pen.noise(cells), 0.1))
    return light if pen.chance(0.8) else 1 - light


def _clouds(pen: Pen) -> Picture:
    coarsest = pen.scale(10, 100)
    return step(pen.fractal(coarsest, min(coarsest * pen.scale(1, 7), 190)), pen.uniform(2.5, 7))


def _branches(pen: Pen) -> Picture:
    light = np.full((SIDE, SIDE), 255, np.uint8)
    for _ in range(pen.count(2, 9)):
        twigs = [
            (pen.uniform(-1.2, 1.2), pen.uniform(0.2, 1.2), pen.normal(0.4), pen.uniform(0.2, 0.6), pen.count(3, 12))
        ]
        while twigs:
            x, y, lean, length, width = twigs.pop()
            end = x + length * math.sin(lean), y - length * math.cos(lean)
            cv2.line(light, cell(x, y), cell(*end), 0, width, cv2.LINE_AA)
            if width > 1:
                twigs += [(*end, lean + pen.normal(0.6), length * 0.75, int(width * 0.7)) for _ in range(2)]
    return light.astype(np.float32) / 255


def _things(pen: Pen) -> Picture:
    """Heaps up boxes, ovals, triangles and strokes: furniture, leaves, people and signs."""
    heap, size, shaded = np.full((SIDE, SIDE), 255 * pen.chance(0.5), np.uint8), pen.scale(0.03, 0.3), pen.chance(0.5)
    kinds = pen.random.integers(0, 4, 2)
    for _ in range(min(500, int(pen.uniform(0.4, 2) / size**2))):
        x, y = pen.uniform(-1.2, 1.2), pen.uniform(-1.2, 1.2)
        w, h = size * pen.scale(0.3, 2), size * pen.scale(0.3, 2)
        tone, kind = pen.uniform(0, 255) if shaded else 255 * pen.chance(0.5), kinds[int(pen.chance(0.3))]
        if kind == 0:
            cv2.rectangle(heap, cell(x - w, y - h), cell(x + w, y + h), tone, -1)
        elif kind == 1:
            cv2.ellipse(heap, cell(x, y), cell(w - 1.5, h - 1.5), pen.uniform(0, 180), 0, 360, tone, -1, cv2.LINE_AA)
        elif kind == 2:
            corners = [cell(x + pen.normal(2 * w), y + pen.normal(2 * h)) for _ in range(3)]
            cv2.fillConvexPoly(heap, np.array(corners), tone, cv2.LINE_AA)
        else:
            end = cell(x + pen.normal(4 * w), y + pen.normal(4 * h))
            cv2.line(heap, cell(x, y), end, tone, pen.count(1, 6), cv2.LINE_AA)
    return heap.astype(np.float32) / 255


def _downlights(pen: Pen) -> Picture:
    return (1 - _blinds(pen)) * (1 - _bars(pen, pen.axes(2)[0]))


def _wall(_: Pen) -> Picture:
    return np.ones_like(X)


VIEWS = [_blinds, *[_panes] * 3, *[_foliage] * 7, *[_web] * 4, _branches, *[_things] * 3, _downlights, _wall]


def _opening(pen: Pen) -> Picture:
    """Returns where a view is seen: through a window, above a horizon, or all round."""
    x, y = pen.axes(0.15)
    x, y, edge = x - pen.uniform(-0.7, 0.7), y - pen.uniform(-0.45, 0.7), pen.scale(0.008, 0.15)
    if pen.chance(0.35):
        return step(pen.uniform(0.15, 0.9) - np.abs(x), edge) * step(pen.uniform(0.2, 1) - np.abs(y), edge)
    if pen.chance(0.35):
        return step(pen.uniform(0, 0.5) - y + pen.uniform(0, 0.25) * pen.fractal(4, 60), edge)
    return np.ones_like(x)


def sky(pen: Pen) -> Picture:
    """Returns a reflection with no sharp edge: clouds, or a room that is out of focus."""
    return room(pen, [_clouds]) if pen.chance(0.75) else soften(room(pen), pen.scale(2.5, 6))


def room(pen: Pen, views: list[Callable[[Pen], Picture]] = VIEWS) -> Picture:
    """Returns up to four views, bent as by a convex mirror, within the cornea."""
    scene, kind = np.zeros_like(X), pen.random.choice(len(views))
    for i in range(int(pen.scale(1, 4.5))):
        kind = kind if pen.chance(0.5) else pen.random.choice(len(views))
        view = views[kind](pen)
        if pen.chance(0.2):
            view = view * views[pen.random.choice(len(views))](pen)
        scene = np.maximum(scene, view * _opening(pen) * (pen.uniform(0.5, 1) if i else 1))
    if pen.chance(0.35):  # the terminal itself stands before the middle
        scene *= step(np.hypot(X, Y * pen.uniform(0, 1)) - pen.uniform(0.1, 0.55), pen.scale(0.01, 0.1))
    bends = (1 + pen.uniform(0, 0.6) * (R * R - 0.6) + pen.normal(0.35) * other * other for other in (Y, X))
    across, down = ((SIDE - 1) / 2 + axis * bend * (SIDE / 3) for axis, bend in zip((X, Y), bends, strict=True))
    scene = np.asarray(cv2.remap(scene, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT), np.float32)
    reach = pen.uniform(0.8, 1.05) if pen.chance(0.85) else 2  # a spectacle lens mirrors beyond the cornea
    scene *= step(reach - R, pen.scale(0.02, 0.25)) * np.clip(1 + pen.uniform(0, 0.25) * pen.noise(5), 0, 2)
    return soften(scene, pen.scale(0.4, 2))
