import numpy as np
import pytest
import scipy.io
from PIL import Image

from skeletonnet.datasets.photos import find_pairs, find_splits


def label(scale):
    scales = np.zeros((20, 30), np.uint8)
    scales[10, 5:25] = scale
    return scales


def write(root, photo, skeleton, scale=3, key=None):
    for path in (root / photo, root / skeleton):
        path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (30, 20), (scale, 0, 0)).save(root / photo)
    if key:
        scipy.io.savemat(root / skeleton, {"edge": np.ones((20, 30)), key: label(scale)})
    else:
        Image.fromarray(label(scale)).save(root / skeleton)


@pytest.mark.parametrize(
    ("photo", "skeleton", "train_key", "test_key"),
    [
        pytest.param("{}/im/{}.jpg", "{}/gt/{}.png", None, None, id="SK-LARGE as PNG"),
        pytest.param("images/{}/{}.jpg", "groundTruth/{}/{}.mat", "symmetry", "symmetry", id="SK-LARGE, SK506"),
        pytest.param("images/{}/{}.jpg", "groundTruth/{}/{}.mat", "sym", "sym", id="WH-SYMMAX"),
        pytest.param("images/{}/{}.jpg", "groundTruth/{}/{}.mat", "skeleton", "symmetry", id="SYM-PASCAL"),
        pytest.param("images/{}/{}.jpg", "human/{}/gt_{}.mat", "gt", "gt", id="SYMMAX300"),
    ],
)
def test_published_layouts(tmp_path, photo, skeleton, train_key, test_key):
    for split, key, scales in [("train", train_key, [2, 3, 4]), ("test", test_key, [7])]:
        for scale in scales:
            write(tmp_path, photo.format(split, scale), skeleton.format(split, scale), scale, key)
    train, val = find_splits(tmp_path)
    (test,) = find_pairs(tmp_path)
    assert (len(train), len(val), test.name) == (2, 1, "7")
    assert {pair.name for pair in [*train, *val]} == {"2", "3", "4"}
    for pair in [*train, *val, test]:
        image, scales = pair.load()
        assert image.shape == (20, 30, 3)
        np.testing.assert_array_equal(scales, label(int(pair.name)))


def test_a_pair_list_with_crlf_and_a_stale_prefix(tmp_path):
    write(tmp_path, "aug/im/a.jpg", "aug/gt/other.png", 5)
    (tmp_path / "test_pair.lst").write_bytes(b"/data/SK/aug/im/a.jpg data\\aug\\gt\\other.png\r\n\r\n")
    for source in (tmp_path, tmp_path / "test_pair.lst"):
        (pair,) = find_pairs(source)
        np.testing.assert_array_equal(pair.load()[1], label(5))


def test_a_folder_without_splits_is_taken_whole(tmp_path):
    for name in "ab":
        write(tmp_path, f"photos/{name}.png", f"skeletons/{name}.png")
    assert [pair.name for pair in find_pairs(tmp_path)] == ["a", "b"]


def test_a_given_validation_split_is_used(tmp_path):
    for split in ("train", "val"):
        write(tmp_path, f"{split}/im/{split}.png", f"{split}/gt/{split}.png")
    assert [[pair.name for pair in pairs] for pairs in find_splits(tmp_path)] == [["train"], ["val"]]


def test_one_split_never_stands_in_for_another(tmp_path):
    write(tmp_path, "images/test/a.png", "gt/test/a.png")
    with pytest.raises(ValueError, match="no train photos"):
        find_splits(tmp_path)


def test_all_unusable_pairs_are_named(tmp_path):
    for name in ("good", "lonely", "small", "damaged"):
        write(tmp_path, f"im/{name}.png", f"gt/{name}.mat", key="sym")
    write(tmp_path, "im/keyless.png", "gt/keyless.mat", key="other")
    (tmp_path / "gt/lonely.mat").unlink()
    (tmp_path / "gt/damaged.mat").write_bytes(b"nonsense")
    Image.new("RGB", (5, 5)).save(tmp_path / "im/small.png")
    with pytest.raises(ValueError, match=r"(?s)4 unusable.*damaged.*keyless.*lonely.*small"):
        find_pairs(tmp_path)


def test_a_missing_folder(tmp_path):
    with pytest.raises(FileNotFoundError):
        find_pairs(tmp_path / "none")


def test_real_symmax300(real_data):
    assert [len(pairs) for pairs in find_splits(real_data / "symmax300")] == [180, 20]
