"""Digests of source code, which tell a run's checkpoints from those of other code."""

import hashlib
from pathlib import Path


def source_digest(*names: str) -> bytes:
    """Of the code in those packages and files."""
    roots = (Path(__file__).parent / name for name in names)
    paths = sorted(p for root in roots for p in (root.rglob("*.py") if root.is_dir() else [root]))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()
