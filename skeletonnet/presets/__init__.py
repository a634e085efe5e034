"""The shipped weights: one folder a preset, with its model card."""

from pathlib import Path

NAMES = ("pixel", "point", "photo")


def folder(name: str) -> Path:
    """The folder of a shipped preset."""
    if name not in NAMES:
        raise ValueError(f"There is no preset {name!r}; the presets are {', '.join(NAMES)}.")
    return Path(__file__).parent / name
