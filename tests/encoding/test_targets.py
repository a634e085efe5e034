import numpy as np
import pytest

from skeletonnet.axis.proposal import Proposal
from skeletonnet.datasets.synthetic import shape
from skeletonnet.encoding.queries import Queries
from skeletonnet.encoding.slim import decode
from skeletonnet.encoding.targets import targets
from skeletonnet.metrics.pixels import f_score


def follow_targets(mask, label):
    proposal = Proposal(mask)
    queries = Queries(proposal.axis)
    return proposal.draw(proposal.select(decode(queries, targets(queries, label)[:, 0]), 0.5))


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
        return next(Queries(Proposal(mask).axis).of_object(0)).canvas[..., 1]

    mask = shape(1)[0]
    for other in (np.rot90(mask), mask[::-1], mask.T):
        assert np.abs(picture(other) - picture(mask)).sum() < 0.01 * picture(mask).sum()
