"""`skeletonnet predict`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from .options import Level


def predict(
    inputs: Annotated[
        list[Path], Argument(help="Files or folders: masks, volumes, polygons, clouds, images or photos.")
    ],
    out: Annotated[
        str, Option("--out", "-o", help="A folder; or for one input, a file, whose extension is the format.")
    ],
    formats: Annotated[
        list[str] | None,
        Option(
            "--format",
            "-f",
            help="One or more of png, tif, npy, nii, nii.gz, nrrd, svg, geojson, gpkg, swc, vtk, csv, pts, xyz, "
            "ply, pcd, seg and ids, as in -f png,svg. By default png, or one that keeps the input's place.",
        ),
    ] = None,
    overlay: Annotated[bool, Option("--overlay", help="Also draw each skeleton over its input.")] = False,
    summary: Annotated[Path | None, Option(help="Write one CSV table, with a row for each object.")] = None,
    branches: Annotated[Path | None, Option(help="Write one CSV table, with a row for each branch.")] = None,
    sections: Annotated[
        Path | None, Option(help="Write one CSV table, with the area and the widths across each point of each branch.")
    ] = None,
    sholl: Annotated[Path | None, Option(help="Write one CSV table of each object's Sholl crossings.")] = None,
    sholl_step: Annotated[float | None, Option(help="Between the radii of --sholl. By default, 10 pixels.")] = None,
    profiles: Annotated[Path | None, Option(help="Write one CSV table of intensities along the branches.")] = None,
    intensity: Annotated[
        Path | None,
        Option(help="For --profiles: an image, or a folder with one of each input's name. By default, the input."),
    ] = None,
    color_by: Annotated[str | None, Option(metavar="COLUMN", help="Draw overlays coloured by this column.")] = None,
    model: Annotated[
        str | None,
        Option(help="A preset, a file, a run folder, or 'none' for geometry alone. By default, the input's preset."),
    ] = None,
    photo: Annotated[bool, Option("--photo", help="The images are photos.")] = False,
    threshold: Annotated[float | None, Option(help="For images and photos: the least score to keep.")] = None,
    labels: Annotated[bool, Option("--labels", help="The images hold ids: one skeleton for each.")] = False,
    foreground: Annotated[
        Literal["light", "dark"] | None,
        Option(help="Which pixels are the shape. By default, the frame's edge decides."),
    ] = None,
    level: Level = None,
    stack: Annotated[
        Literal["depth", "time"] | None, Option(help="What a stack's planes are. By default, what the file says.")
    ] = None,
    layer: Annotated[str | None, Option(help="Of a GeoPackage. By default, the first with polygons.")] = None,
    detail: Annotated[float | None, Option(min=0, max=1, help="Fewer or more branches than at 0.5.")] = None,
    close_gaps: Annotated[bool, Option("--close-gaps", help="Apply a 3x3 closing first; may join objects.")] = False,
    fill_holes: Annotated[
        int | None,
        Option(
            min=0,
            help="Fill holes of up to this many pixels; 0 keeps all. By default, pinholes, cavities and tiny tunnels.",
        ),
    ] = None,
    open_border: Annotated[bool, Option("--open-border", help="Shapes continue past the frame.")] = False,
    spacing: Annotated[
        str | None, Option(help="A pixel's size, or ROWxCOLUMN, or ZxYxX. By default, what the file states.")
    ] = None,
    unit: Annotated[str | None, Option(help="The unit of --spacing, for the tables.")] = None,
    join_gaps: Annotated[float | None, Option(min=0, help="Join free ends across gaps up to this wide.")] = None,
    as_tree: Annotated[bool, Option("--as-tree", help="Cut each loop at its narrowest place.")] = False,
    prune: Annotated[float | None, Option(min=0, help="Remove side branches shorter than this.")] = None,
    merge_junctions: Annotated[bool, Option("--merge-junctions", help="Merge junctions that nearly touch.")] = False,
    merge_distance: Annotated[float | None, Option(min=0, help="Merge junctions nearer than this.")] = None,
    main_axis: Annotated[bool, Option("--main-axis", help="Keep one line for each object.")] = False,
    route: Annotated[
        Literal["longest", "shortest", "widest"] | None,
        Option(help="Which main axis: the longest (shortest, with --between), or as on maps by default, the widest."),
    ] = None,
    between: Annotated[
        str | None, Option(metavar="POINT:POINT", help="Keep only the route between two points, each as for --root.")
    ] = None,
    extend_tips: Annotated[bool, Option("--extend-tips", help="Carry free ends on to the outline.")] = False,
    rooted: Annotated[
        bool, Option("--rooted", help="Root each object at its soma, or at its trunk's free end; adds columns.")
    ] = False,
    root: Annotated[
        str | None, Option(metavar="POINT", help="Root it near ROW,COLUMN or Z,Y,X; for a cloud or a map, X,Y[,Z].")
    ] = None,
    recursive: Annotated[bool, Option("--recursive", "-r", help="Take subfolders too, and keep their layout.")] = False,
    skip_existing: Annotated[bool, Option("--skip-existing", help="Skip inputs that are already done.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that are not earlier results.")] = False,
    jobs: Annotated[int | None, Option("--jobs", "-j", min=1, help="Processes to use. By default, all cores.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
) -> None:
    """Find the skeletons of masks, volumes, polygons, point clouds, images (--model lines) or photos (--photo).

    A bad file is named, the rest are done, and the exit status is 1. No input is ever overwritten.
    """
    from .batch import plan, run
    from .batch.inputs import find_inputs
    from .batch.settings import Settings, parse_point, parse_spacing
    from .kinds import KINDS, of_image_files

    sizes = parse_spacing(spacing)
    stack = stack or ("depth" if isinstance(sizes, tuple) and len(sizes) == 3 else None)
    for name, value, needed, table in [
        ("sholl-step", sholl_step, "sholl", sholl),
        ("intensity", intensity, "profiles", profiles),
    ]:
        if value is not None and table is None:
            raise ValueError(f"--{name} is for --{needed}, which names the table to write.")
    options = {
        "threshold": threshold,
        "labels": labels,
        "foreground": foreground,
        "level": level,
        "detail": detail,
        "close_gaps": close_gaps,
        "fill_holes": fill_holes,
        "open_border": open_border,
        "stack": stack,
        "layer": layer,
        "spacing": sizes,
        "unit": unit,
        "join_gaps": join_gaps,
        "as_tree": as_tree,
        "prune": prune,
        "merge_junctions": merge_junctions,
        "merge_distance": merge_distance,
        "main_axis": main_axis,
        "route": route,
        "between": between and [parse_point(point, "--between") for point in between.split(":")],
        "extend_tips": extend_tips,
        "rooted": rooted,
        "root": parse_point(root, "--root"),
        "color_by": color_by,
        "sholl_step": sholl_step,
        "intensity": intensity and str(intensity.absolute()),
    }
    settings = Settings(
        model, {name: value for name, value in options.items() if value is not None and value is not False}
    )
    # A model that takes any image gets masks if an option asks for them.
    masks, images = KINDS["masks"], KINDS["images"]
    as_masks = bool(
        settings.among({*masks.reading, *masks.extraction, *masks.edits} - {*images.extraction, *images.edits})
    )
    image_kind = of_image_files(model, photo, as_masks and model != images.preset)
    named = {"summary": summary, "branches": branches, "sections": sections, "sholl": sholl, "profiles": profiles}
    tables = {name: path for name, path in named.items() if path}
    found = find_inputs(inputs, image_kind=image_kind, recursive=recursive, exclude=Path(out), stack=bool(stack))
    planned = plan.plan(found, out, formats or [], overlay=overlay or bool(color_by), tables=tables)
    how = {"skip_existing": skip_existing, "overwrite": overwrite, "named": Path(out) in planned[0].outputs.values()}
    if not run.run(found, planned, settings, tables, **how, cores=jobs, scheduler=scheduler):
        raise Exit(1)
