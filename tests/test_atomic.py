import pytest

from skeletonnet.atomic import atomic_path


def test_the_file_appears_only_when_whole(tmp_path):
    target = tmp_path / "new" / "out.png"
    with atomic_path(target) as temporary:
        temporary.write_text("whole")
        assert not target.exists()
        assert temporary.suffix == ".png"
    assert [path.read_text() for path in target.parent.iterdir()] == ["whole"]


def test_an_interrupted_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    target = tmp_path / "out.txt"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(target) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
