import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from typer.testing import CliRunner

import pointcloud
import skeletonnet
from skeletonnet.cli import app
from skeletonnet.cli.batch import record

ROWS, COLUMNS = np.mgrid[:64, :128]
BAR = (abs(ROWS - 32) <= 10) & (COLUMNS >= 14) & (COLUMNS < 114)
TEE = BAR | ((abs(COLUMNS - 60) <= 3) & (ROWS > 4) & (ROWS < 32))
COMMAND = [sys.executable, "-m", "skeletonnet", "predict"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predict(arguments, *, status=0, model="none"):
    arguments = arguments.split() if isinstance(arguments, str) else arguments
    result = CliRunner().invoke(app, ["predict", "-j", "1", *(["--model", model] if model else []), *arguments])
    assert result.exit_code == status, result.output
    assert result.exception is None or isinstance(result.exception, SystemExit)
    return result.output


def put(name, mask=BAR):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(mask.astype(np.uint8) * 255 if mask.dtype == bool else mask).save(name)


def put_bars(count):
    for index in range(count):
        put(f"in/{index:03}.png", np.roll(TEE, index % 13, axis=1))


def image(name):
    return np.array(Image.open(name)) > 0


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != record.NAME)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_one_mask_gives_the_default_skeleton_and_imports_only_what_it_uses():
    put("tee.png", TEE)
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "tee.png", "-o", "out.png"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert np.array_equal(image("out.png"), skeletonnet.skeletonize(TEE))
    assert "numpy" in imported
    assert not imported & {"tensorflow", "keras", "pandas", "matplotlib", "networkx", "skimage", "open3d", "tifffile"}


def test_a_folder_of_odd_files_gives_the_clean_skeleton_under_each_name():
    put("in/léger à voir.PNG")
    put("in/dark.v2.bmp", ~BAR)
    put("in/lossy.jpg")
    np.save("in/array.npy", np.where(BAR, 0.99, 0.01))
    Path("in/notes.txt").write_text("taken on Monday")
    Path("in/._dark.png").write_text("what macOS leaves on a stick")
    output = predict("in -o out")
    assert set(contents("out")) == {"léger à voir.png", "dark.v2.png", "lossy.png", "array.png"}
    assert all(
        np.array_equal(image(path), skeletonnet.skeletonize(BAR, model=None)) for path in Path("out").glob("[!.]*")
    )
    assert "dark.v2.bmp: took the dark pixels" in output
    assert output.count("dark pixels") == 1
    assert "notes.txt" in output


def test_foreground_overrules_the_frame():
    put("a.png", ~BAR)
    assert "dark pixels" not in predict("a.png -o b.png --foreground light")
    assert not image("b.png")[BAR].any()


@pytest.mark.parametrize(
    ("flags", "options", "edit"),
    [
        ("--detail 1", {"detail": 1}, None),
        ("--detail 0", {"detail": 0}, None),
        ("--close-gaps", {"close_gaps": True}, None),
        ("--fill-holes 0", {"fill_holes": 0}, None),
        ("--open-border", {"open_border": True}, None),
        ("--spacing 2x0.5", {"spacing": (2, 0.5)}, None),
        ("--prune 23", {}, lambda skeleton: skeleton.prune(23)),
        ("--merge-junctions", {}, lambda skeleton: skeleton.merge_junctions()),
        ("--merge-distance 30", {}, lambda skeleton: skeleton.merge_junctions(30)),
        ("--main-axis --extend-tips", {}, lambda skeleton: skeleton.main_axis().extend_tips()),
    ],
)
def test_each_option_does_what_python_does(flags, options, edit):
    mask = TEE | ((abs(COLUMNS - 74) <= 3) & (ROWS > 32))
    mask[30, 35], mask[20:22, 90], mask[22:40, 100] = False, True, False
    put("a.png", mask)
    predict(f"a.png -o a.csv {flags}")
    expected = skeletonnet.extract(mask, model=None, **options)
    lengths = (edit(expected) if edit else expected).table()["length"]
    assert pd.read_csv("a.csv")["length"].tolist() == pytest.approx(lengths.tolist())
    assert lengths.tolist() != skeletonnet.extract(mask, model=None).table()["length"].tolist()


def test_formats_overlays_and_tables():
    put("in/=bar.png")
    put("in/empty.png", ROWS < 0)
    put("in/ring.png", abs(np.hypot(ROWS - 32, COLUMNS - 40) - 20) <= 5)
    os.chdir("in")
    output = predict(". -o ../out -f svg,swc -f pts --overlay --main-axis --extend-tips --summary ../out/all.csv")
    endings = ("svg", "swc", "pts", "overlay.png")
    names = {f"{stem}.{ending}" for stem in ("=bar", "empty", "ring") for ending in endings}
    assert set(contents("../out")) == {*names, "all.csv"}
    assert "empty.png: the skeleton is empty" in output
    assert np.median(np.loadtxt("../out/=bar.pts")[:, 1]) == pytest.approx(32, abs=0.1)
    bar, empty, _ = pd.read_csv("../out/all.csv").itertuples()
    assert (bar.input, bar.branches, bar.ends, bar.junctions) == ("./=bar.png", 1, 2, 0)
    assert (bar.length, bar.max_width) == pytest.approx((100, 21), abs=1)
    assert (empty.branches, empty.length, np.isnan(empty.mean_width)) == (0, 0, True)
    assert "ring.png: SWC cannot hold loops" in predict("ring.png -o ../ring.swc")


def test_labels_keep_their_ids():
    ids = np.zeros((64, 128), np.uint16)
    ids[21:32, 14:114], ids[32:43, 14:114] = 1, 500
    put("ids.png", ids)
    predict("ids.png -o out.tif --labels --summary summary.csv --branches branches.csv")
    assert np.array(Image.open("out.tif"))[[26, 37], 64].tolist() == [1, 500]
    summary, branches = pd.read_csv("summary.csv"), pd.read_csv("branches.csv")
    assert summary["label"].tolist() == [1, 500]
    assert summary["length"].tolist() == pytest.approx(branches.groupby("label")["length"].sum().tolist())


@pytest.mark.parametrize("cores", ["1", "2"])
def test_bad_files_are_named_and_the_rest_are_done(cores):
    put_bars(3)
    Path("in/001.png").write_bytes(Path("in/001.png").read_bytes()[:80])
    np.save("in/stack.npy", np.ones((9, 9, 9, 9)))
    output = predict(f"in gone.png -o out -j {cores}", status=1)
    assert set(contents("out")) == {"000.png", "002.png"}
    assert all(words in output for words in ("001.png: This PNG", "stack.npy: Its axes", "gone.png", "3 failed"))


@pytest.mark.parametrize(
    "arguments",
    [
        "in/a.png -o in",
        "in/a.png -o in/a.png",
        "in/a.png -o link",
        "in/a.png -o twin.png",
        "in/a.tif -o in",
        "in/a.png -o out --summary twin.csv",
    ],
)
def test_no_input_is_overwritten_under_any_of_its_names(arguments):
    put("in/a.png")
    put("in/a.tif")
    Path("link").symlink_to("in")
    os.link("in/a.png", "twin.png")
    os.link("in/a.png", "twin.csv")
    before = contents(".")
    assert "would be overwritten" in predict(arguments, status=1)
    assert contents(".") == before


def test_no_two_inputs_share_an_output():
    names = ["x/a.png", "x/a.tif", "x/A.PNG", "x/a.png.png", "x/b.png", "x/b.overlay.png", "y/b.png", "y/c.png"]
    for shift, name in enumerate(names):
        put(name, np.roll(BAR, shift, axis=0))
    predict("x y x/a.png -o out --overlay")
    written = contents("out")
    assert len({name.casefold() for name in written}) == len(set(written.values())) == 2 * len(names)
    assert {"c.png", "y/b.png", "x/a.tif.png"} <= set(written)


def test_subfolders_keep_their_layout_and_results_are_not_taken_for_inputs():
    put("in/one/a.png")
    put("in/two/a.png")
    assert "--recursive" in predict("in -o in/out", status=1)
    for _ in range(2):
        predict("in -o in/out -r")
    assert set(contents("in/out")) == {"one/a.png", "two/a.png"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in -o out.png", "need a folder"),
        ("in/000.png -o out.jpg", "Cannot write .jpg"),
        ("in -o out -f seg", "cloud"),
        ("in -o out --model pixle", "no model 'pixle'"),
        ("in -o out --model in/000.png", "000.png"),
        ("in -o out --threshold 0.5", "does not apply to mask"),
        ("in -o out --photo", "needs a model"),
        ("in -o out --spacing 0,5", "ROWxCOLUMN"),
        ("in -o out --spacing 0", "positive"),
        ("in -o out -f csv --summary out/000.csv", "Two outputs"),
    ],
)
def test_a_bad_request_fails_once_before_anything_is_written(arguments, message):
    put_bars(2)
    output = predict(arguments, status=1)
    assert message in output
    assert output.count("Error") == 1
    assert list(Path().iterdir()) == [Path("in")]


def test_finished_files_are_skipped_and_keep_their_rows():
    put_bars(4)
    predict("in -o out --summary out/all.csv")
    whole = contents("out")
    Path("out/001.png").unlink()
    assert "1 done, 3 skipped" in predict("in -o out --summary out/all.csv --skip-existing")
    assert contents("out") == whole


@pytest.mark.parametrize("change", ["--spacing 2", "--model pixel", "--prune 3", "new contents"])
def test_what_was_made_in_another_way_is_done_again(change):
    put_bars(3)
    predict("in -o out --summary all.csv")
    if change == "new contents":
        for index in range(3):
            put(f"in/{index:03}.png")
            os.utime(f"in/{index:03}.png", (0, 0))
    options = change * change.startswith("--")
    assert predict(f"in -o out --summary all.csv --skip-existing {options}").strip() == "3 done"
    predict(f"in -o fresh --summary fresh.csv {options}")
    assert contents("out") == contents("fresh") and Path("all.csv").read_text() == Path("fresh.csv").read_text()


def test_only_a_runs_own_results_are_replaced():
    put("in/a.png")
    put("other/a.png", TEE)
    put("photos/a.png", ROWS > 9)
    Path("mine.csv").write_text("my,own")
    predict("in -o out")
    predict("in -o out --detail 0")
    predict("in -o edited")
    put("edited/a.png", ROWS > 9)
    before = contents(".")
    for line in (
        "in -o photos",
        "in -o edited",
        "other -o out",
        "other -o out --skip-existing",
        "in -o out --summary mine.csv",
    ):
        assert "--overwrite" in predict(line, status=1)
        assert contents(".") == before
    predict("in -o photos --overwrite")
    assert np.array_equal(image("photos/a.png"), skeletonnet.skeletonize(BAR, model=None))


def test_tables_state_the_unit_of_each_file():
    put("in/plain.png")
    tifffile.imwrite("in/stated.tif", BAR * np.uint8(255), imagej=True, resolution=(4, 4), metadata={"unit": "um"})
    predict("in -o out --main-axis --extend-tips --summary all.csv")
    assert pd.read_csv("all.csv")[["length", "unit"]].round(1).values.tolist() == [[100, "px"], [25, "µm"]]
    predict("in -o out --spacing 2 --unit =mm --summary all.csv")
    assert pd.read_csv("all.csv")["unit"].tolist() == ["'=mm"] * 2


def test_filled_holes_and_ids_are_reported():
    put("a.png", (BAR & ~((ROWS == 30) & (COLUMNS % 40 == 20))) * (1 + COLUMNS // 64).astype(np.uint8))
    output = predict("a.png -o b.png")
    assert "filled 3 holes" in output and "--labels" in output


def test_a_bug_shows_its_traceback(monkeypatch):
    put("a.png")
    monkeypatch.setattr(skeletonnet.io.images, "read_shape", lambda *_, **__: len(None))
    assert "Traceback" in predict("a.png -o b.png", status=1)


def test_processes_and_a_cluster_give_the_serial_results():
    distributed = pytest.importorskip("distributed")
    put_bars(8)
    Path("in/bad.png").touch()
    predict("in -o serial -f png,geojson --summary serial/all.csv", status=1, model=None)
    predict("in -o local -f png,geojson --summary local/all.csv -j 2", status=1, model=None)
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        arguments = f"in -o dask -f png,geojson --summary dask/all.csv --scheduler {cluster.scheduler_address}"
        assert "bad.png" in predict(arguments, status=1, model=None)
    assert len(contents("serial")) == 17
    assert contents("serial") == contents("local") == contents("dask")


def predict_with_a_fault(fault, arguments):
    """Run on two forked workers, of which the one that opens 020.png first does `fault`."""
    if sys.platform != "linux":
        pytest.skip("the workers must inherit the fault by forking")
    script = f"""
import os, signal
from skeletonnet.cli import main
from skeletonnet.io import images
read = images.read_shape
def faulty(path, **options):
    if path.stem == "020":
        {fault}
    return read(path, **options)
images.read_shape = faulty
main()
"""
    command = [sys.executable, "-c", script, "predict", "-j", "2", "--model", "none", *arguments.split()]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_file_that_kills_its_worker_is_named_and_the_rest_are_done():
    put_bars(40)
    process = predict_with_a_fault("os.kill(os.getpid(), signal.SIGKILL)", "in -o out")
    assert process.returncode == 1
    assert "020.png: The process that worked on it was killed" in process.stderr
    assert {path.name for path in Path("out").glob("[0-9]*")} == set(contents("in")) - {"020.png"}


def test_a_stopped_run_leaves_whole_files_and_can_go_on():
    put_bars(40)
    process = predict_with_a_fault("os.kill(os.getppid(), signal.SIGTERM)", "in -o out --summary all.csv")
    assert process.returncode == 130
    assert "--skip-existing" in process.stderr
    assert all(path.stem.isdigit() and image(path).any() for path in Path("out").glob("[!.]*"))
    assert "skipped" in predict("in -o out --summary all.csv --skip-existing")
    assert pd.read_csv("all.csv")["input"].tolist() == [f"in/{index:03}.png" for index in range(40)]


CLOUD = np.argwhere(BAR)[:, ::-1] / 4 + 1000


def test_clouds_keep_their_format_and_units_beside_masks():
    put("in/mask.png")
    for name in ("coords_a-full.pts", "coords_a-skel.pts", "b.xyz", "c.npy"):
        pointcloud.write(f"in/{name}", CLOUD)
    predict("in -o out", model=None)
    assert set(contents("out")) == {"mask.png", "coords_a-full.pts", "b.xyz", "c.npy"}
    for name in ("coords_a-full.pts", "b.xyz", "c.npy"):
        assert np.array_equal(pointcloud.read(f"out/{name}"), pointcloud.skeletonize(CLOUD))


def test_a_cloud_gives_points_labels_and_measurements():
    pointcloud.write("in/bar.csv", CLOUD)
    predict("in -o out -f csv,seg,svg --overlay --main-axis --extend-tips --summary all.csv")
    assert pd.read_csv("out/bar.csv")["y"].to_numpy() == pytest.approx(1008, abs=0.25)
    labels = pointcloud.read_seg("out/bar.seg")
    assert CLOUD[labels == 2, 1] == pytest.approx(1008, abs=0.3)
    assert (labels[CLOUD[:, 1] == 1008] == 2).mean() > 0.9
    assert pd.read_csv("all.csv")["length"].item() == pytest.approx(25, abs=0.5)


def test_a_photo_is_turned_upright_and_drawn_under_its_overlay(monkeypatch):
    def detect(photo, *, model, threshold, spacing):  # the red pixels stand in for a network's lines
        assert (model, threshold) == ("photo", 0.25)
        return skeletonnet.Skeleton.from_image(np.atleast_3d(photo)[..., 0] == 255)

    monkeypatch.setitem(vars(skeletonnet), "detect", detect)
    photo, exif = np.full((64, 128, 3), (0, 90, 200), np.uint8), Image.Exif()
    cv2.line(photo, (20, 10), (100, 10), (255, 0, 0))
    exif[274] = 6
    Image.fromarray(photo).save("photo.png", exif=exif)
    predict("photo.png -o out.geojson --photo --threshold 0.25 --overlay", model=None)
    (feature,) = json.loads(Path("out.geojson").read_text())["features"]
    assert {round(x) for x, _ in feature["geometry"]["coordinates"]} == {53}
    assert Image.open("out.overlay.png").getpixel((0, 0)) == (0, 90, 200)
