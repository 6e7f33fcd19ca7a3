"""Draws printed contact lenses: layers of dots or ink in spokes, rings and blots around a clear middle."""

import math

import cv2
import numpy as np
import rooms
from drawing import ANGLE, RADIUS, SIDE, Pen, Picture, R, soften, step


def _artwork(pen: Pen, inner: float, outer: float) -> Picture:
    """Returns the share of each place that one ink covers."""
    twist = pen.normal(0.8) if pen.chance(0.15) else 0
    spokes = pen.radial(pen.scale(24, 220), pen.scale(0.7, 7), twist)
    if pen.chance(0.2):
        spokes = 0.6 * spokes + 1.2 * np.sin(ANGLE * pen.count(8, 70) + pen.uniform(0, 1) * pen.radial(12, 2))
    if pen.chance(0.35):
        spokes = 0.8 * spokes + 0.7 * (pen.noise(pen.scale(20, 90)) if pen.chance(0.5) else pen.radial(150, 16))
    if pen.chance(0.22):  # a fancy print, with no likeness to an iris
        spokes = 2 * (
            pen.radial(pen.scale(12, 90), pen.scale(8, 25), twist) if pen.chance(0.6) else pen.fractal(16, 60)
        )
    if rings := pen.chance(0.2):  # plain or scalloped
        spokes = 2 * np.sin(R * pen.scale(12, 60) + pen.uniform(0, 2.5) * pen.radial(pen.scale(8, 90), 1))
    if pen.chance(0.12):  # any picture at all, upright or wound around the pupil: the clear middle makes it a lens
        spokes = 4 * rooms.VIEWS[pen.random.choice(len(rooms.VIEWS))](pen) - 2
        if pen.chance(0.6):
            around = np.abs(ANGLE * (pen.count(1, 8) / math.pi) % 2 - 1) * pen.uniform(60, SIDE)
            spokes = np.asarray(cv2.remap(spokes, around, R * pen.uniform(100, 250), cv2.INTER_LINEAR), np.float32)
    if pen.chance(0.12):  # a net, as of crypts
        spokes = 1.3 - 2 * np.abs(spokes)
    if pen.chance(0.6 if rings else 0.2):  # repeated around the pupil, as a flower or a star
        turn = np.abs(ANGLE * ((folds := pen.count(5, 40)) / math.pi) % 2 - 1) * (math.pi / folds)
        radius = RADIUS * (R + pen.normal(0.15) * turn * folds / math.pi)
        spokes = np.asarray(spokes, np.float32)
        across, down = (np.float32(SIDE / 2 + radius * axis) for axis in (np.cos(turn), np.sin(turn)))
        spokes = np.asarray(cv2.remap(spokes, np.asarray(across), np.asarray(down), cv2.INTER_LINEAR), np.float32)
    edge = inner + pen.scale(0.01, 0.1) * pen.radial(pen.scale(20, 140), 0.5)
    share = pen.uniform(0.25, 0.65) + pen.uniform(0.05, 0.55) * spokes + pen.normal(0.5) * (R - 0.75)
    return np.clip(share, 0, 1) * step(R - edge, pen.scale(0.02, 0.3)) * step(outer - R, pen.scale(0.02, 0.12))


def _screen(pen: Pen, pitch: float) -> Picture:
    """Returns the share of ink from which each place is printed: dots in rows, in rings or scattered, or solid ink."""
    kind = pen.uniform(0, 1)
    if kind < 0.35:
        x, y = pen.axes(2)
        if kind < 0.12:
            x = x + 0.5 * pitch * np.floor(y / pitch + 0.5)
    elif kind < 0.5:
        y = R
        x = ANGLE * (np.round(R / pitch) * pitch if pen.chance(0.5) else 0.75)
    elif kind < 0.9:
        grain = pen.noise(min(SIDE, 2 * SIDE / RADIUS / pitch * pen.uniform(0.6, 1)))
        return np.asarray(0.5 + 0.5 * np.tanh(0.85 * grain), np.float32)
    else:
        return np.asarray(0.5 + 0.08 * pen.noise(150), np.float32)
    wobble = pen.uniform(0, 0.25) * pen.chance(0.5)
    u, v = (2 * math.pi * (axis / pitch + wobble * pen.noise(2 / pitch)) for axis in (x, y))
    dots = 0.5 - 0.25 * (np.cos(u) + np.cos(v))
    if pen.chance(0.4):  # dots of one size, present or not
        return np.asarray(np.maximum(0.5 + 0.3 * pen.noise(2.5 / pitch), 3 * (dots - 0.15)), np.float32)
    return np.asarray(dots, np.float32)


def lens(pen: Pen) -> tuple[Picture, Picture]:
    """Returns the share of the eye's light that a lens lets through, and its own brightness over the iris's."""
    through, own = np.ones_like(R), np.zeros_like(R)
    inner, outer, pitch = pen.uniform(0.4, 0.66), pen.uniform(0.94, 1.14), pen.scale(0.016, 0.06)

    def ink(share: Picture, tone: float) -> None:
        printed = step(share - _screen(pen, pitch * pen.uniform(0.9, 1.2)), 0.15) * step(share - 0.03, 0.03)
        cover = printed * pen.uniform(0.5, 1)
        through[:] = through * (1 - cover)
        own[:] = own * (1 - cover) + tone * cover

    for layer in range(1 if pen.chance(0.35) else pen.count(1, 3)):
        tone = pen.uniform(0.15, 0.72) if pen.chance(0.6) else pen.uniform(1.2, 2.1)
        ink(_artwork(pen, inner + pen.uniform(0, 0.15) * bool(layer), outer), tone)
    if pen.chance(0.45):
        ragged = pen.uniform(0.08, 0.25) + pen.uniform(0, 0.07) * pen.radial(pen.scale(30, 160), 1)
        rim = step(R - outer + ragged, pen.uniform(0.05, 0.25)) * step(outer - R, 0.04)
        ink(rim * pen.uniform(0.6, 1), pen.uniform(0.15, 0.65))
    shift = np.array([[1, 0, pen.normal(0.03) * RADIUS], [0, 1, pen.normal(0.035) * RADIUS]])
    through, own = (
        soften(np.asarray(cv2.warpAffine(part, shift, (SIDE, SIDE), None, borderMode=cv2.BORDER_REPLICATE)), 0.5)
        for part in (through, own)
    )
    return through, own
