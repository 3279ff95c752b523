"""Fetch DINOv2's weights, and store them as `backbone.py` reads them. The zip lacks this file."""

from __future__ import annotations

import hashlib
import io
from pathlib import Path

import numpy as np
from PIL import Image

from ..arrays import Floats
from ..errors import ShapewrightError
from ..files.atomic import write_all
from . import backbone

REPOSITORY, SOURCE = "facebook/dinov2-small", "model.safetensors"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
POSITIONS = "embeddings.position_embeddings"
NOTICE = f"""{backbone.FILE} holds the weights of DINOv2 (ViT-S/14), by Meta Platforms, Inc.
Source: {REPOSITORY} on the Hugging Face Hub, revision {REVISION}
Licence: Apache-2.0, https://www.apache.org/licenses/LICENSE-2.0
Changes: its matrices are rounded to 8 bits, and its position embeddings are resized.
"""


def _fetched() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, SOURCE, revision=REVISION))
    except Exception as error:  # the hub's client and its transport share no narrower base
        raise ShapewrightError(
            f"{REPOSITORY} could not be fetched from the Hugging Face Hub ({error}). Try again, or "
            f"copy its {SOURCE} to a folder and give that as --source."
        ) from error


def _resized(positions: Floats) -> Floats:
    """From [1, 1 + 37², C] to [1 + GRID², C]."""
    planes = positions[0, 1:].T.reshape(-1, 37, 37)
    size, bicubic = (backbone.GRID,) * 2, Image.Resampling.BICUBIC
    small = np.array([Image.fromarray(plane).resize(size, bicubic) for plane in planes])
    return np.vstack([positions[0, :1], small.reshape(len(planes), -1).T])


def _packed(source: Path) -> bytes:
    from safetensors.numpy import load

    if hashlib.sha256(content := source.read_bytes()).hexdigest() != SHA256:
        raise ShapewrightError(f"{source} is damaged, or is not {REPOSITORY}'s. Delete it.")
    stored = {}
    for name, values in load(content).items():
        if name.endswith(".weight") and values.ndim > 1:
            rows = values.reshape(len(values), -1)
            scales = np.abs(rows).max(1, keepdims=True) / np.float32(127)
            stored[name] = np.rint(rows / scales).astype(np.int8).T.copy()
            stored[name + backbone.SCALES] = scales.T
        elif name != "embeddings.mask_token":
            stored[name] = _resized(values) if name == POSITIONS else values
    np.savez(file := io.BytesIO(), allow_pickle=False, **stored)
    return file.getvalue()


def download(folder: Path, source: Path | None = None) -> Path:
    """Into that folder, from the hub or from a `source` folder that has its file."""
    content, path = _packed(source / SOURCE if source else _fetched()), folder / backbone.FILE
    write_all({path: content, path.with_suffix(".txt"): NOTICE.encode()})
    return path
