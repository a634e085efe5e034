"""Options that several commands have."""

from typing import Annotated

from typer import Option

Level = Annotated[
    float | None, Option(help="For masks: the shape is what lies above this value. SkelNetOn's files need 1.")
]
