"""One rank of a distributed run: `run_rank.py DATASET OUTPUT_DIRECTORY kill|complete`.

Each rank has a separate output directory, as on nodes that share no disk, and saves its weights
there. With `kill`, the process receives SIGKILL while it writes the checkpoint of KILL_STEP.
"""

import logging
import os
import signal
import sys
from pathlib import Path
from unittest.mock import patch

import torch

from motiondoor_training import fit
from motiondoor_training.presets import PRESETS
from motiondoor_training.stages import trainer

KILL_STEP = 5


def main():
    logging.basicConfig(level="INFO")
    dataset_directory, output_root, mode = sys.argv[1:]
    output_directory = Path(output_root, os.environ["RANK"])
    original_save = torch.save

    def save_checkpoint_or_kill_process(checkpoint, file, **options):
        # Pickling a tensor for a broadcast also calls torch.save.
        if mode == "kill" and isinstance(checkpoint, dict) and checkpoint["step"] == KILL_STEP:
            file.write(b"truncated")
            os.kill(os.getpid(), signal.SIGKILL)
        original_save(checkpoint, file, **options)

    with (
        patch.object(trainer, "CHECKPOINT_SECONDS", 0),
        patch.object(torch, "save", save_checkpoint_or_kill_process),
        patch.object(fit, "save_model"),
        patch.object(fit, "StageFactory", wraps=fit.StageFactory) as factory_class,
    ):
        fit.fit_model(Path(dataset_directory), output_directory, PRESETS["smoke"], fit.FitOptions())
    networks = factory_class.call_args.args[1]
    original_save(networks.state_dict(), output_directory / "weights.pt")


if __name__ == "__main__":
    main()
