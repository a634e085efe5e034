"""The options that shape each skeleton."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ..kinds import KINDS, Kind, is_geometry


@dataclass(frozen=True)
class Settings:
    """The model, and the options that were given, named as on the command line. The rest keep the library's default."""

    model: str | None
    given: dict[str, Any]

    def among(self, names: Collection[str]) -> dict[str, Any]:
        """Those of these options that were given."""
        return {name: value for name, value in self.given.items() if name in names}

    def model_for(self, kind: Kind) -> str | None:
        """What to pass as this kind's `model`."""
        return None if is_geometry(self.model) else kind.preset if self.model is None else self.model

    def check(self, names: Collection[str]) -> None:
        """Refuse an option that none of these kinds would heed."""
        kinds = [KINDS[name] for name in names]
        for name in self.given:
            if not any(name in (*kind.reading, *kind.extraction, *kind.edits) for kind in kinds):
                raise ValueError(f"--{name.replace('_', '-')} does not apply to {' or '.join(sorted(names))}.")
        if "labels" in self.given and self.among(["foreground", "level"]):
            raise ValueError("--foreground and --level do not apply with --labels, where 0 is the background.")
        if is_geometry(self.model) and any(kind.needs_model for kind in kinds):
            raise ValueError("A photo needs a model: geometry alone works on masks and clouds only.")


def parse_spacing(text: str | None) -> float | tuple[float, ...] | None:
    """One size, or one for each axis."""
    if text is None:
        return None
    try:
        sizes = tuple(float(size) for size in text.split("x"))
    except ValueError:
        raise ValueError(
            f"--spacing is one number, as in 0.5, or ROWxCOLUMN or ZxYxX, as in 0.5x0.25; not {text!r}."
        ) from None
    return sizes[0] if len(sizes) == 1 else sizes


def parse_point(text: str | None, option: str) -> tuple[float, ...] | None:
    """Numbers between commas."""
    try:
        return None if text is None else tuple(float(number) for number in text.split(","))
    except ValueError:
        raise ValueError(f"{option} is a point, as in 120,45; not {text!r}.") from None
