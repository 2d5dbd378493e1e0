"""Prepares a folder of pictures for a model, on Ray Data's workers.

Usage: python ray_data.py FOLDER OUTPUT_FOLDER
"""

import sys
from typing import Any

import ray

import kerncat

PREPARE = (
    kerncat.Pipeline()
    .resize(short=256, like="pillow")
    .crop(size=(224, 224))
    .normalize(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
    .convert(dtype="f16", layout="nchw")
)


def prepare(batch: dict[str, Any]) -> dict[str, Any]:
    """The pipeline is pickled with this function. Each worker opens its own device when it first runs it."""
    return {"input": PREPARE(list(batch["image"]))}


if __name__ == "__main__":
    pictures = ray.data.read_images(sys.argv[1], mode="RGB")
    # Where only some machines have a GPU, add num_gpus=0.25 to put four workers on each.
    pictures.map_batches(prepare, batch_size=64).write_numpy(sys.argv[2], column="input")
