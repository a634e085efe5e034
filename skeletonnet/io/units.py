"""The names that files give to units of length."""

METRES = {"pm": 1e-12, "Å": 1e-10, "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3}

_MICRONS = ("micron", "microns", "um", "μm", "\\u00B5m", "\\u00b5m")
_NO_UNITS = ("", "pixel", "pixels", "px", "inch", "inches", "in")  # inches come from a printer's dpi


def unit_name(stated: object) -> str | None:
    """One spelling for each unit; None for what is no true length."""
    return "µm" if stated in _MICRONS else None if str(stated).lower() in _NO_UNITS else str(stated)
