"""Writes copies of a manifest's images as a cheap camera would take them: half the size, soft, flat and noisy."""

import argparse
import csv
from pathlib import Path

import cv2
import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="a plain CSV file with path, subject and eye")
    parser.add_argument("out", type=Path, help="folder for the copies and their manifest.csv")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    with options.manifest.open(newline="") as source, (options.out / "manifest.csv").open("w", newline="") as copy:
        writer = csv.writer(copy)
        writer.writerow(["path", "subject", "eye"])
        for i, row in enumerate(csv.DictReader(source)):
            image = np.asarray(cv2.imread(str(options.manifest.parent / row["path"]), cv2.IMREAD_GRAYSCALE), np.float32)
            scale = random.uniform(0.47, 0.55)
            small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            soft = cv2.GaussianBlur(small, (0, 0), random.uniform(0.4, 1))
            flat = 25 + (soft / 255) ** random.uniform(0.8, 1.3) * random.uniform(140, 200)
            noisy = flat + random.normal(0, 1.2, flat.shape)
            cv2.imwrite(str(options.out / f"{i}.png"), noisy.clip(0, 255).round().astype(np.uint8))
            writer.writerow([f"{i}.png", row["subject"], row["eye"]])


if __name__ == "__main__":
    main()
