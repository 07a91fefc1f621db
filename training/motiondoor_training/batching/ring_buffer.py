"""Recent training windows, kept on the training device."""

import torch
from torch import Tensor


class RingBuffer:
    """Named columns of `capacity` rows. Sampling reads no host value, so it can be captured."""

    def __init__(self, capacity: int, device: torch.device) -> None:
        self._capacity, self._device = capacity, device
        self._columns: dict[str, Tensor] = {}
        self._added_count = 0
        self._row_count = torch.zeros((), device=device)

    def add_rows(self, columns: dict[str, Tensor]) -> None:
        """Append (count, ...) `columns`, overwriting the oldest rows when the buffer is full."""
        row_count = min(len(next(iter(columns.values()))), self._capacity)
        rows = (torch.arange(row_count, device=self._device) + self._added_count) % self._capacity
        for name, values in columns.items():
            if name not in self._columns:
                self._columns[name] = values.new_empty(self._capacity, *values.shape[1:])
            self._columns[name][rows] = values[:row_count]
        self._added_count += row_count
        self._row_count.fill_(min(self._added_count, self._capacity))

    def sample_rows(self, row_count: int) -> dict[str, Tensor]:
        """Sample `row_count` rows uniformly, with replacement."""
        positions = torch.rand(row_count, device=self._device) * self._row_count
        rows = positions.minimum(self._row_count - 1).long()
        return {name: values[rows] for name, values in self._columns.items()}
