import pytest
import torch

from motiondoor_training.batching.ring_buffer import RingBuffer


@pytest.mark.parametrize(
    ("batch_sizes", "expected"),
    [([3], {0, 1, 2}), ([3, 2], {0, 1, 2, 3, 4}), ([3, 4], {2, 3, 4, 5, 6}), ([9], set(range(5)))],
)
def test_sampling_is_uniform_over_the_retained_rows(batch_sizes, expected):
    torch.manual_seed(0)
    buffer = RingBuffer(5, torch.device("cpu"))
    for ids in torch.arange(sum(batch_sizes)).split(batch_sizes):
        buffer.add_rows({"id": ids, "pair": torch.stack([ids, -ids], dim=1).float()})
    rows = buffer.sample_rows(4000)
    ids, counts = rows["id"].unique(return_counts=True)
    assert set(ids.tolist()) == expected
    assert (counts / 4000).tolist() == pytest.approx([1 / len(expected)] * len(expected), abs=0.03)
    assert torch.equal(rows["pair"][:, 1], -rows["id"].float())
