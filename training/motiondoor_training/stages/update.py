"""One optimization step, replayed from a CUDA graph where the stage allows it."""

from collections import Counter
from collections.abc import Hashable

import torch
from accelerate import Accelerator

from motiondoor_training.stages.base import Stage
from motiondoor_training.stages.optimizer import Optimizer

_EAGER_STEPS_BEFORE_CAPTURE = 2


class UpdateStep:
    """Accumulates the loss and the gradient norm on the device, in `totals`."""

    def __init__(
        self, stage: Stage, optimizer: Optimizer, accelerator: Accelerator, use_cuda_graphs: bool
    ) -> None:
        self._stage, self._optimizer, self._accelerator = stage, optimizer, accelerator
        self.totals = torch.zeros(2, device=accelerator.device)
        is_single_gpu = accelerator.device.type == "cuda" and accelerator.num_processes == 1
        self._captures = use_cuda_graphs and is_single_gpu and stage.is_capturable
        self._graphs: dict[Hashable, torch.cuda.CUDAGraph] = {}
        self._eager_counts = Counter[Hashable]()
        if self._captures:
            self._stream, self._memory_pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()

    def __call__(self, shape: Hashable) -> None:
        if not self._captures:
            self._run_eagerly(shape)
        elif self._eager_counts[shape] < _EAGER_STEPS_BEFORE_CAPTURE:
            # Lazy initialization has to happen outside the graph, on the capturing stream.
            self._eager_counts[shape] += 1
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._run_eagerly(shape)
            torch.cuda.current_stream().wait_stream(self._stream)
        else:
            if shape not in self._graphs:
                self._graphs[shape] = torch.cuda.CUDAGraph()
                with torch.cuda.graph(self._graphs[shape], self._memory_pool, self._stream):
                    self._run_eagerly(shape)
            self._graphs[shape].replay()

    def _run_eagerly(self, shape: Hashable) -> None:
        accelerator, gradient = self._accelerator, self._optimizer.flat_gradient
        use_bf16 = accelerator.mixed_precision == "bf16"
        with torch.autocast(accelerator.device.type, torch.bfloat16, use_bf16, cache_enabled=False):
            loss = self._stage.compute_loss(shape)
        loss.backward()
        if accelerator.num_processes > 1:
            gradient.copy_(accelerator.reduce(gradient, "mean"))
        self.totals += torch.stack([loss.detach().float(), self._optimizer.step()])
