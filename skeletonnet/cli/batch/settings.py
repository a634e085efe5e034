"""The options that shape each skeleton."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any

from .inputs import Kind

_PRESETS = {"mask": "pixel", "cloud": "point", "photo": "photo"}
_MASK_OPTIONS = ("labels", "detail", "close_gaps", "fill_holes", "open_border", "spacing")
_EXTRACTION = {"mask": _MASK_OPTIONS, "cloud": ("detail",), "photo": ("threshold",)}
_EDITS = ("prune", "merge_junctions", "merge_distance", "main_axis")
_OTHERS = {"mask": ("foreground", "extend_tips"), "cloud": ("extend_tips",), "photo": ()}


@dataclass(frozen=True)
class Settings:
    """Named as on the command line. None or False means not given, which leaves the library's default."""

    model: str | None
    threshold: float | None
    labels: bool
    foreground: str | None
    detail: float | None
    close_gaps: bool
    fill_holes: int | None
    open_border: bool
    spacing: float | tuple[float, ...] | None
    prune: float | None
    merge_junctions: bool
    merge_distance: float | None
    main_axis: bool
    extend_tips: bool

    def extraction(self, kind: Kind) -> dict[str, Any]:
        """The keywords for this kind's `extract` or `detect`."""
        model = None if self._no_model() else _PRESETS[kind] if self.model is None else self.model
        return {"model": model} | {name: value for name, value in self._given().items() if name in _EXTRACTION[kind]}

    def check(self, kinds: Collection[Kind]) -> None:
        """Refuse an option that none of the inputs would heed."""
        heeded = {"model", *_EDITS}.union(*(_EXTRACTION[kind] + _OTHERS[kind] for kind in kinds))
        for name in self._given():
            if name not in heeded:
                raise ValueError(f"--{name.replace('_', '-')} does not apply to {' or '.join(sorted(kinds))} inputs.")
        if self.labels and self.foreground:
            raise ValueError("--foreground does not apply with --labels, where 0 is the background.")
        if "photo" in kinds and self._no_model():
            raise ValueError("A photo needs a model: geometry alone works on masks and clouds only.")

    def _no_model(self) -> bool:
        return self.model in ("none", "None")

    def _given(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None and value is not False}


def parse_spacing(text: str | None) -> float | tuple[float, ...] | None:
    """One size, or one for rows and one for columns."""
    if text is None:
        return None
    try:
        sizes = tuple(float(size) for size in text.split("x"))
    except ValueError:
        raise ValueError(f"--spacing is one number, as in 0.5, or ROWxCOLUMN, as in 0.5x0.25; not {text!r}.") from None
    return sizes[0] if len(sizes) == 1 else sizes
