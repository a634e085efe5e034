import numpy as np
import pytest
from PIL import Image

from skeletonnet.datasets.packed import Packed
from skeletonnet.datasets.pairs import find_pairs, find_splits

MASK = np.zeros((12, 20), bool)
MASK[3:8, 2:18] = True
LINE = np.zeros_like(MASK)
LINE[5, 4:16] = True


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(255 * image.astype(np.uint8)).save(path)


def fill(folder, names, images="shapes", labels="skeletons"):
    for name in names:
        save(folder / images / f"{name}.png", MASK)
        save(folder / labels / f"{name}.png", LINE)


def names(pairs):
    return [pair.name for pair in pairs]


@pytest.mark.parametrize(
    "layout", [("shapes", "skeletons"), ("masks", "labels"), ("images", "labels"), ("img_train_shape", "img_train2")]
)
def test_layouts(tmp_path, layout):
    fill(tmp_path, ["b.1", "b.2", "birds/a"], *layout)
    for clutter in ("._b.1.png", "Thumbs.db", ".ipynb_checkpoints/b.png"):
        (tmp_path / layout[0] / clutter).parent.mkdir(exist_ok=True)
        (tmp_path / layout[0] / clutter).write_bytes(b"clutter")
    pairs = find_pairs(tmp_path)
    assert names(pairs) == ["b.1", "b.2", "birds/a"]
    np.testing.assert_array_equal(pairs[0].load(), (MASK, LINE))


def test_given_splits_are_kept_and_test_is_not_read(tmp_path):
    fill(tmp_path / "train", "ab")
    fill(tmp_path / "val", "c")
    save(tmp_path / "test/shapes/unpaired.png", MASK)
    assert list(map(names, find_splits(tmp_path))) == [["a", "b"], ["c"]]


def test_validation_is_split_off_train_alone(tmp_path):
    fill(tmp_path / "train", "abcdefghijklmnop")
    fill(tmp_path / "test", "xyz")
    train, val = map(names, find_splits(tmp_path))
    assert len(val) == 2
    assert sorted(train + val) == list("abcdefghijklmnop")
    assert names(find_splits(tmp_path / "train").val) == val


def test_every_problem_is_reported_at_once(tmp_path):
    fill(tmp_path, ["good", "size", "broken", "twice", "swapped"])
    save(tmp_path / "shapes/lonely.png", MASK)
    save(tmp_path / "skeletons/orphan.png", LINE)
    save(tmp_path / "skeletons/size.png", LINE[:-1])
    save(tmp_path / "shapes/twice.tif", MASK)
    save(tmp_path / "shapes/swapped.png", LINE)
    save(tmp_path / "skeletons/swapped.png", MASK)
    (tmp_path / "shapes/broken.png").write_bytes(b"not a picture")
    with pytest.raises(ValueError, match="6 unusable") as error:
        find_pairs(tmp_path)
    for part in ("lonely.png has no skeleton", "orphan.png has no image", "(11, 20)", "twice.tif", "broken.png"):
        assert part in str(error.value)


def test_folders_without_enough_pairs(tmp_path):
    with pytest.raises(FileNotFoundError):
        find_splits(tmp_path / "missing")
    with pytest.raises(ValueError, match="needs a folder of masks"):
        find_splits(tmp_path)
    fill(tmp_path, "a")
    with pytest.raises(ValueError, match="at least two"):
        find_splits(tmp_path)


def test_masks_stay_in_memory_up_to_a_limit_and_are_read_again_past_it(tmp_path, monkeypatch):
    monkeypatch.setattr("skeletonnet.datasets.pairs.PACKED_BYTES", 1)
    fill(tmp_path, "ab")
    kept, streamed = find_pairs(tmp_path)
    for name in "ab":
        (tmp_path / "shapes" / f"{name}.png").unlink()
    kept.load()[0][:] = False
    np.testing.assert_array_equal(kept.load(), (MASK, LINE))
    with pytest.raises(FileNotFoundError):
        streamed.load()


@pytest.mark.parametrize("seed", range(10))
def test_packing_loses_nothing(seed):
    rng = np.random.default_rng(seed)
    pair = rng.random((2, *rng.integers(0, 30, 2))) < 0.5
    np.testing.assert_array_equal(Packed(pair[0].T, pair[1].T)(), pair.transpose(0, 2, 1), strict=True)
