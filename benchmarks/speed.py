"""Time each feature through each interface, beside its peer in the same run. Use an otherwise idle machine.

    python benchmarks/speed.py [GROUP...]

Each measurement has a process of its own, whose peak memory is reported with it.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import cv2
import inputs
import numpy as np

import pointcloud
import skeletonnet

COMMAND = shutil.which("skeletonnet", path=Path(sys.executable).parent)


def default(mask):
    return skeletonnet.skeletonize(mask)


def geometry(mask):
    return skeletonnet.skeletonize(mask, model=None)


def table(image, **options):
    return skeletonnet.extract(image, **options).table()


def thinning(mask):
    from skimage.morphology import skeletonize

    return skeletonize(mask)


def medial_axis(mask):
    from skimage.morphology import medial_axis

    return medial_axis(mask, rng=0)


def skan_table(mask):
    import skan

    return skan.summarize(skan.Skeleton(thinning(mask)), separator="_")


def skan_for_each_label(image):
    from skimage.measure import regionprops

    return [skan_table(np.pad(region.image, 1)) for region in regionprops(image)]


def mask_file(path):
    from skeletonnet.io.images import read_mask

    skeletonnet.extract(read_mask(path)).save(path.with_name("out.png"))


def cloud_file(path):
    pointcloud.write(path.with_name("out.pts"), pointcloud.skeletonize(pointcloud.read(path)))


def timed(function, items, warm_up):
    """Median seconds for an item over the passes that fit in a second, after one call to warm up; and peak MB."""
    function(items[0] if warm_up is None else warm_up)
    passes = []
    while sum(passes) < 1:
        began = time.perf_counter()
        for item in items:
            function(item)
        passes.append(time.perf_counter() - began)
    # Not `ru_maxrss`, which a process inherits from its parent.
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return median(passes) / len(items), int(peak.split()[1]) / 1024


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(function, *arguments).result()


def cell(seconds, megabytes):
    return f"{f'{seconds:.2f} s' if seconds >= 1 else f'{1000 * seconds:.3g} ms'}, {megabytes:.0f} MB"


def row(name, items, *functions, warm_up=None):
    print(f"| {name} | " + " | ".join(cell(*apart(timed, one, items, warm_up)) for one in functions) + " |", flush=True)


def masks(folder):
    print("| Masks | Default | `model=None` | `skeletonize` | `medial_axis` |")
    small = inputs.shapes(30, 256)
    for name, items in [
        ("Shapes, 256²", small),
        ("Shape, 2560²", inputs.shapes(1, 2560)),
        ("Thin network, 600²", [inputs.network(600)]),
        ("Thin network, 4000²", [inputs.network(4000)]),
    ]:
        row(name, items, default, geometry, thinning, medial_axis, warm_up=inputs.network(300) | np.pad(small[0], 22))


def tables(folder):
    print("| To a branch table | Default | `model=None` | `skeletonize` and skan |")
    row("Shapes, 256²", inputs.shapes(30, 256), table, partial(table, model=None), skan_table)
    labelled = partial(table, labels=True)
    methods = labelled, partial(labelled, model=None), skan_for_each_label
    row("2,000 labelled cells", [inputs.cells(2000)], *methods, warm_up=inputs.cells(9))


def large(folder):
    print("| Large inputs | Default |")
    shape = inputs.shapes(1, 1000)[0]
    row("Shape, 10,000², to a table", [np.kron(shape, np.ones((10, 10), bool))], table, warm_up=shape)
    row("Thin network, 10,000², to a table", [np.tile(inputs.network(2000), (5, 5))], table, warm_up=shape)
    for count in (10**6, 10**7):
        row(f"{count:,} points", [inputs.cloud(count)], pointcloud.skeletonize, warm_up=inputs.cloud(5000))


def files(folder):
    print("| File to file, in Python | Default |")
    mask = min(inputs.shapes(30, 256), key=lambda mask: abs(mask.sum() - 15_000))
    cv2.imwrite(folder / "mask.png", mask * np.uint8(255))
    row("A 256² mask", [folder / "mask.png"], mask_file)
    for name, cloud in [
        ("jittered grid", pointcloud.sample_cloud(mask, np.random.default_rng(0))),
        ("random", inputs.cloud(15_000)),
    ]:
        np.savetxt(folder / "cloud.pts", cloud)
        row(f"{len(cloud):,} points, {name}", [folder / "cloud.pts"], cloud_file)


def process(arguments, repeats, environment):
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        subprocess.run([COMMAND, *arguments], check=True, capture_output=True, env=os.environ | environment)
        seconds.append(time.perf_counter() - began)
    # A child starts as a copy of this process, so a command that needs less reports this process's size.
    return median(seconds), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024


def commands(folder):
    print("| Command, whole process | Default |")
    (many := folder / "masks").mkdir()
    shapes = inputs.shapes(50, 256)
    for index in range(1000):
        cv2.imwrite(many / f"{index}.png", shapes[index % 50] * np.uint8(255))
    np.savetxt(folder / "cloud.pts", inputs.cloud(15_000))
    one = ["predict", many / "0.png", "-o", folder / "one.png"]
    for name, arguments, repeats, environment in [
        ("`--help`", ["--help"], 5, {}),
        ("One mask, the very first time", one, 1, {"NUMBA_CACHE_DIR": str(folder / "cache")}),
        ("One mask", one, 5, {}),
        ("One cloud", ["predict", folder / "cloud.pts", "-o", folder / "one.pts"], 5, {}),
        ("1,000 masks, one core", ["predict", many, "-o", folder / "serial", "-j", "1"], 3, {}),
        ("1,000 masks, two cores", ["predict", many, "-o", folder / "parallel", "-j", "2"], 3, {}),
    ]:
        print(f"| {name} | {cell(*apart(process, arguments, repeats, environment))} |", flush=True)


def keras_rates(form, count):
    from skeletonnet.datasets import synthetic
    from skeletonnet.models import SkeletonNetV2

    model, (images, labels) = SkeletonNetV2(form), synthetic.arrays(count, seed=7, size=256)
    fit, peak = timed(lambda pair: model.fit(*pair, verbose=0), [(images, labels)], (images[:4], labels[:4]))
    return fit / count, timed(partial(model.predict, verbose=0), [images], images[:8])[0] / count, peak


def keras(folder):
    print("| Keras, for each 256² image | `fit` | `predict` |")
    for form, count in [("slim", 96), ("paper", 16)]:
        fit, predict, peak = apart(keras_rates, form, count)
        print(f"| The {form} form | {cell(fit, peak)} | {1000 * predict:.3g} ms |", flush=True)


if __name__ == "__main__":
    groups = {group.__name__: group for group in (masks, tables, large, files, commands, keras)}
    for name in sys.argv[1:] or groups:
        with tempfile.TemporaryDirectory() as scratch:
            groups[name](Path(scratch))
        print()
