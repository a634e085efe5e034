"""Every example in the docs runs: Python, commands and docstrings."""

import doctest
import importlib
import inspect
import pkgutil
import re
import shlex
from pathlib import Path

import geopandas
import matplotlib
import nibabel
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import pointcloud
import skeletonnet
from skeletonnet.cli import app
from skeletonnet.datasets import samples, synthetic, synthetic_lines

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("skeletonnet/presets/*/*.md"))]
NEEDS_BACKBONE = re.compile(r"detect\((?!.*model=)|--photo|--(recipe|model) photo|recipe=.photo")


def name(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    """Python blocks whole, and commands one by one. Installing and testing are left to `.ci/run`."""
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M):
        assert language in ("python", "sh", "text"), f"{page} has a block that no test would run"
        if language == "python":
            yield code
        elif language == "sh":
            yield from (line for line in re.split(r"\n| && ", code) if not re.match(r"pip |pytest|$", line))


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """Small stand-ins for the files that the examples name. Each training run stops after its first step."""
    from skeletonnet.models import ProMask, SkeletonNetV2
    from skeletonnet.models.promask.backbones import vgg16
    from skeletonnet.training.progress import Progress

    def save(path, pixels):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)

    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Progress, "spent", lambda self, *_: float(self.steps > 0))
    monkeypatch.setattr("skeletonnet.cli.train.SYNTHETIC_IMAGES", 16)
    monkeypatch.setattr(vgg16, "pretrain", lambda network: None)  # a download of 553 MB
    for model in (SkeletonNetV2, ProMask):
        monkeypatch.setattr(model, "export_for_prediction", lambda *_: None)  # slow, and what `export` does
    for index in range(3):
        mask, label = synthetic.shape(index)
        photo = np.dstack([mask * np.uint8(tone) for tone in (200, 120, 60)])
        save(f"masks/{index}.png", mask)
        save(f"photos/{index}.jpg", photo)
        for folder in ("DATA", "pixel-skelneton", "sk-large", "symmax300", "my-photos"):
            save(f"{folder}/images/{index}.png", mask if folder in ("DATA", "pixel-skelneton") else photo)
            save(f"{folder}/skeletons/{index}.png", label)
        image, lines = synthetic_lines.image(index)
        for folder in ("stare/train", "stare/test"):
            save(f"{folder}/photos/{index}.png", np.uint8(255 * image))
            save(f"{folder}/masks/{index}.png", lines)
    save("leaf.png", mask)
    save("cells.tif", np.hstack([mask * np.uint16(1), mask * np.uint16(300)]))
    pointcloud.write("scan.pts", np.argwhere(mask))
    Path("scans").mkdir()
    beam = np.pad(np.ones((40, 5, 5), np.uint8), 3)
    nibabel.Nifti1Image(beam, np.eye(4)).to_filename("scans/a.nii.gz")
    Path("scans/a.swc").write_text("1 0 5 5 5 2.5 -1\n2 0 40 5 5 2.5 1\n")
    geopandas.GeoSeries([samples.river()], crs=32633).to_file("water.gpkg")
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=name)
def test_the_examples_run(page, workspace, has_backbone):
    runnable = [code for code in examples(page) if not NEEDS_BACKBONE.search(code) or has_backbone]
    namespace = {"__name__": "__main__"}
    for code in runnable:
        if code.startswith("skeletonnet "):
            arguments = shlex.split(code, comments=True)[1:]
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert result.exit_code == 0, f"{code}: {result.output}"
            assert "-o" not in arguments or Path(arguments[arguments.index("-o") + 1]).exists()
        else:
            exec(compile(code, str(page), "exec"), namespace)
    if runnable != list(examples(page)):
        pytest.skip("the examples on photos need DINOv2-small, which is not downloaded; the others ran")


def api_calls():
    """Each call on the API's page, by its full name, with its parameters as they are written there."""
    for section in (ROOT / "docs/api.md").read_text("utf-8").split("\n## `")[1:]:
        for call, parameters in re.findall(r"^\| `([\w.]+)(\(.*?\))` \|", section, re.M):
            yield f"{section.partition('`')[0]}.{call}", parameters


@pytest.mark.parametrize(("call", "written"), list(api_calls()))
def test_the_api_page_has_the_real_signatures(call, written):
    real = inspect.signature(pkgutil.resolve_name(call)).parameters.values()
    assert written == str(inspect.Signature([one.replace(annotation=one.empty) for one in real if one.name != "self"]))


@pytest.mark.parametrize("owner", ["", ".layers", ".losses", ".models", ".Skeleton", ".Transform", None])
def test_the_api_page_has_every_public_call(owner):
    holder = pkgutil.resolve_name(prefix := "pointcloud" if owner is None else f"skeletonnet{owner}")
    names = getattr(holder, "__all__", None) or [one for one in vars(holder) if not one.startswith("_")]
    assert {f"{prefix}.{one}" for one in names if callable(getattr(holder, one))} <= dict(api_calls()).keys()


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


MODULES = sorted(
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for package in ("skeletonnet", "pointcloud")
    for path in (ROOT / package).rglob("*.py")
    if ">>>" in path.read_text("utf-8")
)


@pytest.mark.parametrize("module", MODULES)
def test_the_docstrings_run(module, workspace):
    if module == "pointcloud.open3d_io":
        pytest.importorskip("open3d")
    names = {"np": np, "skeletonnet": skeletonnet, "pointcloud": pointcloud}
    results = doctest.testmod(importlib.import_module(module), extraglobs=names)
    assert results.attempted and not results.failed


def public_functions():
    datasets, images = skeletonnet.datasets, skeletonnet.io.images
    for package in (skeletonnet, pointcloud, skeletonnet.layers, skeletonnet.losses, skeletonnet.models):
        yield from (member for name in package.__all__ if callable(member := getattr(package, name)))
    for owner in (skeletonnet.Skeleton, skeletonnet.Transform):
        yield from (member for name, member in inspect.getmembers(owner, callable) if not name.startswith("_"))
    model = skeletonnet.models.SkeletonNetV2
    yield from (model.fit, model.evaluate, model.predict, model.preprocess, model.from_preset)
    yield from (images.read_mask, images.read_labels, images.read_photo, images.read_image, images.read_skeleton)
    yield from (
        datasets.pairs.find_splits,
        datasets.photos.find_splits,
        datasets.synthetic.arrays,
        pointcloud.pairs.find,
    )
    yield from (skeletonnet.metrics.pixels.f_score, skeletonnet.metrics.ods.precision_recall)


@pytest.mark.parametrize("function", list(public_functions()), ids=lambda function: function.__qualname__)
def test_help_is_complete_and_its_signature_short(function):
    text, signature = inspect.getdoc(function), inspect.signature(function)
    assert "Examples\n" in text and "+SKIP" not in text
    assert "Parameters\n" in text or not signature.parameters.keys() - {"self"}
    assert "Returns\n" in text or inspect.isclass(function) or signature.return_annotation in (None, "None")
    assert all(len(str(parameter)) < 100 for parameter in signature.parameters.values())
