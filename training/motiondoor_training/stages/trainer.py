"""The training loop that every stage shares: loading, schedule, validation and resuming."""

import json
import logging
import math
import random
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from accelerate.utils import broadcast_object_list
from tqdm import tqdm

from motiondoor.errors import MotionDoorError
from motiondoor_training.batching.loader import BatchLoader, WorkerPool
from motiondoor_training.config import StageSchedule
from motiondoor_training.stages.base import Stage
from motiondoor_training.stages.checkpoint import (
    TrainingState,
    read_checkpoint,
    restore_checkpoint,
    write_checkpoint,
)
from motiondoor_training.stages.optimizer import Optimizer
from motiondoor_training.stages.update import UpdateStep

CHECKPOINT_SECONDS = 60
# The ranks wait while one reads a large corpus or validates; NCCL's default is ten minutes.
COLLECTIVE_TIMEOUT = timedelta(hours=2)
VALIDATION_COUNT, MIN_STEPS_PER_VALIDATION = 12, 100
WARMUP_STEPS = 100
DECAY_FRACTION = 0.5  # the rate is constant before the decay, so a run can be extended
GPU_SYNC_INTERVAL = 20  # steps
_MAX_LOADS_PER_STEP = 3  # when reuse_count is 0

MetricsCallback = Callable[[int, dict[str, float]], None]
_logger = logging.getLogger(__name__)


def start_accelerator() -> Accelerator:
    """Select CUDA, else MPS, else the CPU, with bf16 only where it is native."""
    has_cuda, has_mps = torch.cuda.is_available(), torch.backends.mps.is_available()
    if has_cuda:
        use_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        torch.set_float32_matmul_precision("high")
    else:
        use_bf16 = not has_mps and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    accelerator = Accelerator(
        cpu=not (has_cuda or has_mps),
        mixed_precision="bf16" if use_bf16 else "no",
        kwargs_handlers=[InitProcessGroupKwargs(timeout=COLLECTIVE_TIMEOUT)],
    )
    if accelerator.is_main_process:
        device_name = torch.cuda.get_device_name() if has_cuda else accelerator.device.type
        precision = "bf16" if use_bf16 else "fp32"
        _logger.info(
            "Training on %d x %s, in %s.", accelerator.num_processes, device_name, precision
        )
    return accelerator


def count_steps(stage: Stage, schedule: StageSchedule, rank_count: int) -> int:
    example_count = schedule.epochs * stage.count_epoch_examples()
    return schedule.steps or math.ceil(example_count / (schedule.batch * rank_count))


def compute_rate_factor(step: int, step_count: int, progress: float) -> float:
    """Return the factor for a warm-up, constant and decay schedule. `progress` is 0 to 1."""
    warmup_factor = max(step / min(WARMUP_STEPS, step_count / 10), 10 * progress)
    return max(0.0, min(1.0, warmup_factor, (1 - progress) / DECAY_FRACTION))


@dataclass
class _Interval:
    """Sums over the steps since the last validation."""

    start_time: float = field(default_factory=time.monotonic)
    step_count: int = 0
    data_seconds: float = 0.0
    loss: float = 0.0
    gradient_norm: float = 0.0

    def summarize_metrics(self, batch_size: int) -> dict[str, float]:
        seconds = time.monotonic() - self.start_time
        return {
            "loss": self.loss / self.step_count,
            "gradient_norm": self.gradient_norm / self.step_count,
            "data_ms": 1000 * self.data_seconds / self.step_count,
            "update_ms": 1000 * (seconds - self.data_seconds) / self.step_count,
            "windows_per_second": batch_size * self.step_count / seconds,
        }


@dataclass(frozen=True)
class Trainer:
    accelerator: Accelerator
    workers: WorkerPool = field(default_factory=WorkerPool)
    seed: int = 0
    use_cuda_graphs: bool = True

    def train_stage(
        self,
        name: str,
        stage: Stage,
        schedule: StageSchedule,
        checkpoint_path: Path,
        on_metrics: MetricsCallback | None = None,
    ) -> dict[str, float]:
        """Run from the checkpoint, if there is one, to the schedule's steps or seconds."""
        accelerator = self.accelerator
        # Only the main rank reads the checkpoint: other nodes may not share its disk.
        step_count, checkpoint = broadcast_object_list(
            [
                count_steps(stage, schedule, accelerator.num_processes),
                read_checkpoint(checkpoint_path),
            ]
            if accelerator.is_main_process
            else [None, None]
        )
        stage.to(accelerator.device)
        optimizer = Optimizer(
            stage.network,
            schedule,
            accelerator.mixed_precision == "bf16",
            stage.pretrained_parameters,
        )
        state = restore_checkpoint(checkpoint, checkpoint_path, stage.network, optimizer)
        run = _StageRun(self, name, stage, schedule, step_count, optimizer, state, on_metrics)
        if run.progress < 1:
            if state.step and accelerator.is_main_process:
                _logger.info("%s: resuming at step %d of %d", name, state.step, step_count)
            # Each rank, and each resumption, samples different batches.
            seed = (self.seed, accelerator.process_index, state.step)
            with closing(BatchLoader(stage.batch_source, seed, self.workers)) as loader:
                run.run_steps(loader, np.random.default_rng(seed), checkpoint_path)
        stage.network.zero_grad()
        accelerator.wait_for_everyone()
        return state.metrics


@dataclass
class _StageRun:
    trainer: Trainer
    name: str
    stage: Stage
    schedule: StageSchedule
    step_count: int
    optimizer: Optimizer
    state: TrainingState
    on_metrics: MetricsCallback | None
    load_credit: float = 0.0

    @property
    def progress(self) -> float:
        time_fraction = self.state.seconds / (self.schedule.seconds or math.inf)
        return max(self.state.step / self.step_count, time_fraction)

    def run_steps(
        self, loader: BatchLoader, rng: np.random.Generator, checkpoint_path: Path
    ) -> None:
        accelerator, state = self.trainer.accelerator, self.state
        torch.manual_seed(int(rng.integers(1 << 62)))
        random.seed(self.trainer.seed)  # the quantizer uses it, and must agree between the ranks
        # With a reuse count, the stored batches must not depend on the number of workers.
        prefill_count = 0 if self.schedule.reuse_count else self.trainer.workers.worker_count
        for _ in range(max(self.stage.min_batch_count, prefill_count)):
            self.stage.store_batch(loader.load_batch())
        self.stage.train()
        update_step = UpdateStep(
            self.stage, self.optimizer, accelerator, self.trainer.use_cuda_graphs
        )
        sync_interval = 1 if accelerator.device.type == "cpu" else GPU_SYNC_INTERVAL
        start_time, last_checkpoint_time = time.monotonic() - state.seconds, time.monotonic()
        interval, validated_progress = _Interval(), self.progress
        is_progress_disabled = not accelerator.is_main_process or None
        with tqdm(
            None, self.name, self.step_count, initial=state.step, disable=is_progress_disabled
        ) as progress_bar:
            while self.progress < 1:
                for _ in range(min(sync_interval, self.step_count - state.step)):
                    self._run_step(loader, update_step, rng, interval)
                self._synchronize_ranks(update_step, time.monotonic() - start_time, interval)
                progress_bar.update(state.step - progress_bar.n)
                if not accelerator.is_main_process:
                    continue
                is_validation_due = self.progress - validated_progress >= 1 / VALIDATION_COUNT
                if self.progress >= 1 or (
                    is_validation_due and interval.step_count >= MIN_STEPS_PER_VALIDATION
                ):
                    self._run_validation(interval)
                    interval, validated_progress = _Interval(), self.progress
                if (
                    self.progress >= 1
                    or time.monotonic() - last_checkpoint_time > CHECKPOINT_SECONDS
                ):
                    write_checkpoint(checkpoint_path, state, self.stage.network, self.optimizer)
                    last_checkpoint_time = time.monotonic()

    def _run_step(
        self, loader: BatchLoader, update: UpdateStep, rng: np.random.Generator, interval: _Interval
    ) -> None:
        start_time = time.monotonic()
        self._load_batches(loader)
        interval.data_seconds += time.monotonic() - start_time
        rate_factor = compute_rate_factor(self.state.step + 1, self.step_count, self.progress)
        self.optimizer.learning_rate.fill_(self.schedule.learning_rate * rate_factor)
        update(self.stage.sample_shape(rng))
        self.state.step += 1
        interval.step_count += 1

    def _load_batches(self, loader: BatchLoader) -> None:
        if self.schedule.reuse_count or not self.trainer.workers.worker_count:
            self.load_credit += self.stage.loads_per_step / (self.schedule.reuse_count or 1)
            while self.load_credit >= 1:
                self.load_credit -= 1
                self.stage.store_batch(loader.load_batch())
            return
        for _ in range(_MAX_LOADS_PER_STEP):
            if loader.has_ready_batch():
                self.stage.store_batch(loader.load_batch())

    def _synchronize_ranks(self, update: UpdateStep, seconds: float, interval: _Interval) -> None:
        """Average the time and the loss over the ranks, so that all stop on the same step."""
        values = torch.cat([update.totals, update.totals.new_tensor([seconds])])
        loss, gradient_norm, self.state.seconds = self.trainer.accelerator.reduce(
            values, "mean"
        ).tolist()
        update.totals.zero_()
        # A gradient that overflowed has corrupted the weights, which must not reach a checkpoint.
        if not math.isfinite(loss + gradient_norm):
            raise MotionDoorError(f"The {self.name} stage diverged by step {self.state.step}.")
        interval.loss += loss
        interval.gradient_norm += gradient_norm

    def _run_validation(self, interval: _Interval) -> None:
        metrics = interval.summarize_metrics(
            self.schedule.batch * self.trainer.accelerator.num_processes
        )
        with torch.no_grad():
            metrics |= self.stage.eval().compute_validation_metrics()
        if self.on_metrics:
            self.on_metrics(self.state.step, metrics)
        self.stage.train()
        self.state.metrics = {name: round(value, 4) for name, value in metrics.items()}
        self.state.metrics |= {"steps": self.state.step, "seconds": round(self.state.seconds)}
        _logger.info("%s: %s", self.name, json.dumps(self.state.metrics))
