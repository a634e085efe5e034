import numpy as np
import pytest

from skeletonnet.datasets.synthetic import shape
from skeletonnet.geometry.prior import Sites
from skeletonnet.geometry.proposal import Proposal
from skeletonnet.geometry.targets import site_targets
from skeletonnet.geometry.voronoi import frame
from skeletonnet.metrics.pixels import f_score


def follow_targets(mask, label):
    proposal = Proposal(frame(mask))
    sites = Sites(proposal.axis)
    answers = site_targets(sites, label)[None, :, :1]
    return proposal.draw(proposal.choose(sites.ask(lambda inputs: {"fused": answers})["fused"], 0.5))[1:-1, 1:-1]


@pytest.mark.parametrize("seed", range(4))
def test_the_targets_redraw_a_label_even_one_that_lies_beside_the_axis(seed):
    mask, label = shape(seed)
    assert f_score(follow_targets(mask, label), label) > 0.97
    assert f_score(follow_targets(mask, np.roll(label, (1, 1), (0, 1))), label, 2) > 0.95


@pytest.mark.parametrize("row", [14, 15])
def test_between_two_rows_the_targets_take_the_labelled_one(row):
    mask, label = np.zeros((2, 30, 80), bool)
    mask[10:20, 5:75] = label[row, 10:70] = True
    assert (follow_targets(mask, label)[row, 12:68] == 1).all()


def test_a_turned_or_mirrored_object_gives_the_same_picture():
    def picture(mask):
        return next(Sites(Proposal(frame(mask)).axis).inputs(0))[1]["canvas"][..., 1]

    mask = shape(1)[0]
    for other in (np.rot90(mask), mask[::-1], mask.T):
        assert np.abs(picture(other) - picture(mask)).sum() < 0.01 * picture(mask).sum()
