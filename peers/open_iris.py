"""Runs Worldcoin's open-iris on a manifest, on one core, and reports with `limbus eval`.

Usage: python peers/open_iris.py MANIFEST SCORES [options for limbus eval]

open-iris is given the boundaries and masks that Limbus finds, so this compares normalisation, encoding and matching,
not segmentation. Its stages have their default settings. Its quality checks are off, as those of `limbus eval` are.
"""

import argparse
import base64
import csv
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when NumPy loads

import cv2
import iris
import numpy as np
from numpy.typing import NDArray

STAGES = ["specular_reflection_detection", "normalization", "filter_bank", "iris_response_refinement", "encoder"]
BOUNDARY_POINTS = 512
CHECKED_PAIRS = 200

Floats = NDArray[np.float32]


def load_stages() -> dict[str, Any]:
    """Returns the nodes of the default pipeline that follow segmentation, unconnected."""
    config = iris.IRISPipeline.load_config(None)
    config["pipeline"] = [{**n, "inputs": [], "callbacks": None} for n in config["pipeline"] if n["name"] in STAGES]
    return dict(iris.IRISPipeline(config).nodes)


def polygon(boundary: dict[str, float]) -> Floats:
    t = np.linspace(0, 2 * np.pi, BOUNDARY_POINTS, endpoint=False)
    r = boundary["radius"] + boundary["cos2"] * np.cos(2 * t) + boundary["sin2"] * np.sin(2 * t)
    return np.column_stack([boundary["x"] + r * np.cos(t), boundary["y"] + r * np.sin(t)]).astype(np.float32)


def encode(stages: dict[str, Any], path: str, eye: dict[str, Any]) -> tuple[Any, float]:
    """Returns the template of an eye that `limbus inspect` found, and the seconds that open-iris took."""
    image = iris.IRImage(img_data=cv2.imread(path, cv2.IMREAD_GRAYSCALE), eye_side="left")
    hidden = cv2.imdecode(np.frombuffer(base64.b64decode(eye["mask"]), np.uint8), cv2.IMREAD_GRAYSCALE) == 0
    frame = np.array([[0, 0], [image.width, 0], [image.width, image.height], [0, image.height]])
    outlines = iris.GeometryPolygons(
        pupil_array=polygon(eye["pupil"]), iris_array=polygon(eye["iris"]), eyeball_array=frame
    )
    find_glints, normalise, filter_bank, refine, encoder = (stages[name] for name in STAGES)

    start = time.process_time()
    noise = iris.NoiseMask(mask=hidden | find_glints(image).mask)
    template = encoder(refine(filter_bank(normalise(image, noise, outlines, iris.EyeOrientation(angle=0.0)))))
    return template, time.process_time() - start


def encode_all(limbus: str, paths: list[str]) -> dict[int, Any]:
    """Returns templates by manifest row. A row that has none fails its genuine pairs."""
    command = [limbus, "inspect", "--json", "--masks", "--", *paths]
    found = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout  # It fails on an image with no eye.
    eyes = {report["image"]: report["eyes"] for report in map(json.loads, found.splitlines())}
    stages, templates, seconds = load_stages(), {}, []
    for row, path in enumerate(paths):
        if eyes.get(path):
            templates[row], took = encode(stages, path, eyes[path][0])
            seconds.append(took)
    if not templates:
        raise SystemExit("no image shows an eye")
    print(f"open-iris after segmentation: {1000 * statistics.median(seconds):.0f} ms an image", file=sys.stderr)
    return templates


def distances(templates: list[Any], matcher: Any) -> Floats:
    """Returns what the matcher gives for every pair, by matrix products, since it takes milliseconds for each."""
    settings = matcher.params
    masks = np.array([np.concatenate(t.mask_codes) for t in templates], dtype=np.float32)
    signs = masks * (2 * np.array([np.concatenate(t.iris_codes) for t in templates], dtype=np.float32) - 1)

    def normalised(differ: Floats, compared: Floats) -> Floats:
        gap = settings.norm_mean - differ / np.maximum(compared, 1)
        return np.maximum(0, settings.norm_mean - gap * (settings.norm_gradient * compared + 0.5), dtype=np.float32)

    def products(codes: Floats, shift: int) -> Floats:
        """Returns the products of turned codes with unturned ones, for each half of the iris."""
        halves = zip(np.split(np.roll(codes, shift, axis=2), 2, axis=2), np.split(codes, 2, axis=2), strict=True)
        return np.array([a.reshape(len(codes), -1) @ b.reshape(len(codes), -1).T for a, b in halves])

    best = np.ones((len(templates), len(templates)), dtype=np.float32)
    for shift in range(-settings.rotation_shift, settings.rotation_shift + 1):
        compared = 2 * products(masks, shift)  # open-iris counts each half twice
        differ = compared / np.float32(2) - products(signs, shift)
        total = compared.sum(axis=0)
        by_halves = (normalised(differ, compared) * compared).sum(axis=0) / np.maximum(total, 1)
        distance = (normalised(differ.sum(axis=0), total) + by_halves) / 2
        np.minimum(best, distance, out=best, where=total > 0)
    return best


def check(templates: list[Any], matcher: Any, table: Floats) -> None:
    """Times open-iris's own matcher on a sample of pairs, and stops unless the table agrees with it."""
    pairs = np.random.default_rng(1).integers(len(templates), size=(CHECKED_PAIRS, 2))
    start = time.process_time()
    gap = max(abs(matcher.run(templates[a], templates[b]) - table[a, b]) for a, b in pairs)
    print(f"open-iris matcher: {1000 * (time.process_time() - start) / len(pairs):.1f} ms a pair", file=sys.stderr)
    if gap > 1e-4:
        raise SystemExit(f"the distances differ from open-iris's by up to {gap}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path, help="plain CSV with a path column")
    parser.add_argument("scores", type=Path, help="CSV file to write")
    parser.add_argument("--limbus", default=str(Path(__file__).resolve().parents[1] / "bin" / "limbus"))
    args, eval_options = parser.parse_known_args()

    cv2.setNumThreads(1)
    with args.manifest.open(encoding="utf-8-sig", newline="") as file:
        paths = [str(args.manifest.parent / row["path"]) for row in csv.DictReader(file)]
    by_row = encode_all(args.limbus, paths)
    rows, templates = list(by_row), list(by_row.values())
    matcher = iris.HammingDistanceMatcher()
    table = distances(templates, matcher)
    check(templates, matcher, table)
    with args.scores.open("w") as file:
        file.write("a,b,score\n")
        for a, b in zip(*np.triu_indices(len(rows), 1), strict=True):
            file.write(f"{rows[a]},{rows[b]},{-table[a, b]:.6f}\n")
    sys.exit(subprocess.call([args.limbus, "eval", args.manifest, "--import", args.scores, *eval_options]))


if __name__ == "__main__":
    main()
