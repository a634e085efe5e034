"""Time each feature through each interface, beside its peer in the same run. Use an otherwise idle machine.

python benchmarks/speed.py [masks] [tables] [edits] [large] [growth] [volumes] [polygons] [files] [commands] [keras]
[lines] [photos]

The peers gaara and pygeoops are optional.
"""

import importlib.util
import shutil
import sys
import tempfile
import warnings
from functools import cache, partial
from operator import methodcaller
from pathlib import Path

import cv2
import inputs
import numpy as np
import peers
from timing import apart, cell, header, in_turns, line, row, timed, timed_process

import pointcloud
import skeletonnet
from skeletonnet.datasets.samples import scanned_tree

COMMAND = shutil.which("skeletonnet", path=Path(sys.executable).parent)
CLOSE = 7  # rounds, where the machine's drift could decide a race


def default(mask):
    return skeletonnet.skeletonize(mask)


def geometry(mask):
    return skeletonnet.skeletonize(mask, model=None)


def table(image, **options):
    return skeletonnet.extract(image, **options).table()


def traced(mask):
    skeleton = skeletonnet.extract(mask)
    skeleton.table()
    return skeleton


def profile(skeleton):
    return skeleton.profile(skeleton.mask)


def save(skeleton, path):
    with warnings.catch_warnings(action="ignore"):  # that SWC cannot hold loops
        skeleton.save(path)


def mask_file(path):
    from skeletonnet.io.images import read_mask

    skeletonnet.extract(read_mask(path)).save(path.with_name("out.png"))


def cloud_file(path):
    pointcloud.write(path.with_name("out.pts"), pointcloud.skeletonize(pointcloud.read(path)))


def masks(folder):
    header("Masks", "Default", "`model=None`", "`skeletonize`", "`medial_axis`")
    small, methods = inputs.shapes(30, 256), (default, geometry, peers.thinning, peers.medial_axis)
    row("Shapes, 256²", small, *methods, rounds=CLOSE)
    for name, items in [
        ("Shape, 2560²", inputs.shapes(1, 2560)),
        ("Thin network, 600²", [inputs.network(600)]),
        ("Thin network, 4000²", [inputs.network(4000)]),
    ]:
        row(name, items, *methods, warm_up=inputs.network(300) | np.pad(small[0], 22))


def tables(folder):
    header("To a branch table", "Default", "`model=None`", "`skeletonize` and skan")
    methods = table, partial(table, model=None), peers.table
    row("Shapes, 256²", inputs.shapes(30, 256), *methods, rounds=CLOSE)
    row("Thin network, 2000²", [inputs.network(2000)], *methods, warm_up=inputs.network(300), rounds=CLOSE)
    methods = partial(table, labels=True), partial(table, labels=True, model=None), peers.table_for_each_label
    row("2,000 labelled cells", [inputs.cells(2000)], *methods, warm_up=inputs.cells(9))


def edits(folder):
    header("From a traced skeleton", "Shapes, 256²", "skan", "Thin network, 1000²", "skan")
    sets, warm_up = (inputs.shapes(10, 256), [inputs.network(1000)]), inputs.network(300)
    jobs = {
        "`prune`": (methodcaller("prune", 10), peers.prune),
        "`main_axis`": (methodcaller("main_axis"), peers.main_axis),
        "`to_networkx`": (methodcaller("to_networkx"), peers.to_networkx),
        "`sholl`": (methodcaller("sholl", np.arange(10.0, 200, 10)), peers.sholl),
        "`join_gaps`": (methodcaller("join_gaps", 10), None),
        "`profile`": (profile, None),
        **{
            f"`{name}`": (methodcaller(name), None)
            for name in ("objects", "sections", "as_tree", "rooted", "extend_tips", "merge_junctions", "reconstruct")
        },
        **{
            f"`save`, {name}": (partial(save, path=folder / f"out.{name}"), None)
            for name in ("png", "svg", "geojson", "gpkg", "swc", "vtk", "csv")
        },
    }
    for name, functions in jobs.items():
        both = list(zip(functions, (traced, peers.traced), strict=True))
        cells = (
            cell(*apart(timed, job, items, warm_up, prepare)) if job else "" for items in sets for job, prepare in both
        )
        line(name, *cells)


def large(folder):
    header("Large inputs", "Default", "scikit-image")
    shape = inputs.shapes(1, 1000)[0]
    enlarged = np.kron(shape, np.ones((10, 10), bool))
    line("Shape, 10,000², to a table", cell(*apart(timed, table, [enlarged], shape)), "Not run")  # minutes of thinning
    for count in (10**6, 10**7):
        row(
            f"{count:,} flat points",
            [inputs.cloud(count)],
            pointcloud.skeletonize,
            peers.cloud,
            warm_up=inputs.cloud(5000),
        )


def growth(folder):
    header("Ten times the pixels", "810²", "2560²", "8100²")
    shape = np.float32(inputs.shapes(1, 2560)[0])
    for name, make, job, prepare in [
        ("A comb, to a table", inputs.comb, table, np.asarray),
        ("`reconstruct`", lambda side: cv2.resize(shape, (side, side)) > 0.5, methodcaller("reconstruct"), traced),
    ]:
        line(name, *(cell(*apart(timed, job, [make(side)], None, prepare)) for side in (810, 2560, 8100)))


def if_installed(module, function, items):
    return cell(*apart(timed, function, items)) if importlib.util.find_spec(module) else ""


def volumes(folder):
    header("Drawn tubes", "`skeletonize`", "gaara", "scikit-image", "To a table", "With skan")
    for side in (128, 280):
        items = [inputs.tubes(side)]
        cells = [cell(*apart(timed, one, items)) for one in (default, peers.thinning, table, peers.table)]
        line(f"{side}³", cells[0], if_installed("gaara", peers.gaara_thin, items), *cells[1:])


def frame(shapes):
    return skeletonnet.extract(shapes).to_geodataframe()


def polygons(folder):
    header("Drawn polygons", "To a GeoDataFrame", "pygeoops")
    for count in (1, 100, 1000):
        items = [inputs.ponds(count)]
        line(f"{count:,}", cell(*apart(timed, frame, items)), if_installed("pygeoops", peers.centerline, items))


def files(folder):
    header("File to file, in Python", "Default", "scikit-image")
    mask = min(inputs.shapes(30, 256), key=lambda mask: abs(mask.sum() - 15_000))
    cv2.imwrite(folder / "mask.png", mask * np.uint8(255))
    row("A 256² mask", [folder / "mask.png"], mask_file, peers.mask_file, rounds=CLOSE)
    for name, cloud in [
        ("jittered grid", pointcloud.sample_cloud(mask, np.random.default_rng(0))),
        ("random", inputs.cloud(15_000)),
    ]:
        np.savetxt(folder / "cloud.pts", cloud)
        row(f"{len(cloud):,} points, {name}", [folder / "cloud.pts"], cloud_file, peers.cloud_file)


def commands(folder):
    import geopandas

    def ours(*arguments, repeats=5, environment=None):
        return cell(*apart(timed_process, [COMMAND, *arguments], repeats, environment))

    def both(source, out, *options):
        pair = (
            [COMMAND, "predict", source, "-o", folder / out, *options],
            [sys.executable, peers.__file__, source, folder],
        )
        return in_turns([(timed_process, command, 1) for command in pair], CLOSE)

    header("Command, whole process", "Default", "A script with `skeletonize`")
    (many := folder / "masks").mkdir()
    shapes, cloud = inputs.shapes(50, 256), folder / "cloud.pts"
    for index in range(1000):
        cv2.imwrite(many / f"{index}.png", shapes[index % 50] * np.uint8(255))
    np.savetxt(cloud, inputs.cloud(15_000))
    one, empty_cache = ["predict", many / "0.png", "-o", folder / "one.png"], {"NUMBA_CACHE_DIR": str(folder / "cache")}
    line("`--help`", ours("--help"), "")
    line("One mask, the very first time", ours(*one, repeats=1, environment=empty_cache), "")
    line("One mask", *both(many / "0.png", "one.png"))
    line("One cloud", *both(cloud, "one.pts"))
    np.save(folder / "tubes.npy", inputs.tubes(280))
    np.save(folder / "tree.npy", scan := scanned_tree())
    geopandas.GeoSeries(inputs.ponds(100), crs=32633).to_file(folder / "ponds.gpkg")
    for name, source, out in [
        ("A volume of 280³, to SWC", "tubes.npy", "a.swc"),
        (f"A scan of {len(scan):,} points, to SWC", "tree.npy", "b.swc"),
        ("100 polygons", "ponds.gpkg", "c.gpkg"),
    ]:
        line(name, ours("predict", folder / source, "-o", folder / out, repeats=3), "")
    line("1,000 masks, one core", *both(many, "serial", "-j", "1"))
    line("1,000 masks, two cores", ours("predict", many, "-o", folder / "parallel", "-j", "2", repeats=3), "")


def keras_rates(form, count):
    from skeletonnet.datasets import synthetic
    from skeletonnet.models import SkeletonNetV2

    model, (images, labels) = SkeletonNetV2(form), synthetic.arrays(count, seed=7, size=256)
    fit, peak = timed(lambda pair: model.fit(*pair, verbose=0), [(images, labels)], (images[:4], labels[:4]))
    return fit / count, timed(partial(model.predict, verbose=0), [images])[0] / count, peak


def keras(folder):
    header("Keras, for each 256² image", "`fit`", "`predict`")
    for form, count in [("slim", 96), ("paper", 16)]:
        fit, predict, peak = apart(keras_rates, form, count)
        line(f"The {form} form", cell(fit, peak), f"{1000 * predict:.3g} ms")


def found_lines(photo):
    skeleton = skeletonnet.detect(photo, model="lines")
    return skeleton.image, skeleton.table()


def dense(mask):
    return skeletonnet.skeletonize(mask, model="pixel-dense")


def lines(folder):
    header("The full-size presets", "Ours", "scikit-image")
    for height, width in [(605, 700), (2336, 3504)]:
        row(
            f"`lines`, {width}×{height}",
            [inputs.vessels(height, width)],
            found_lines,
            peers.ridges,
            warm_up=inputs.vessels(200, 200),
        )
    cv2.imwrite(folder / "photo.jpg", inputs.vessels(605, 700))
    command = [COMMAND, "predict", folder / "photo.jpg", "--model", "lines", "-o", folder / "out.png"]
    line("`predict --model lines`, 700×605", cell(*apart(timed_process, command, 3)), "")
    row("`pixel-dense`, 256²", inputs.shapes(10, 256), dense, peers.thinning)


@cache
def photo_model(name):
    # Weights do not change a network's time, so the VGG16 form needs neither a download nor training.
    return skeletonnet.models.ProMask("vgg16", pretrained=False) if name == "vgg16" else skeletonnet.load_model(name)


def photo_map(photo, name):
    return photo_model(name).predict(photo)


def photos(folder):
    from skimage.data import astronaut

    header("A photo", "`detect`", "`predict`", "`predict`, the VGG16 form", "The command")
    methods = skeletonnet.detect, partial(photo_map, name="photo"), partial(photo_map, name="vgg16")
    for side in (256, 3000):
        photo = cv2.resize(astronaut(), (side, side))
        cv2.imwrite(folder / "photo.jpg", photo[..., ::-1])
        command = [COMMAND, "predict", folder / "photo.jpg", "--photo", "-o", folder / "out.png"]
        cells = [apart(timed, method, [photo]) for method in methods] + [apart(timed_process, command, 3)]
        line(f"{side}²", *(cell(*one) for one in cells))


if __name__ == "__main__":
    everything = masks, tables, edits, large, growth, volumes, polygons, files, commands, keras, lines, photos
    groups = {group.__name__: group for group in everything}
    for name in sys.argv[1:] or groups:
        with tempfile.TemporaryDirectory() as scratch:
            groups[name](Path(scratch))
        print()
