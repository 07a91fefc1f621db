"""ONNX Runtime sessions, on the CPU, with no telemetry."""

import os
from pathlib import Path
from typing import TypeAlias

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads

import onnxruntime

onnxruntime.disable_telemetry_events()

Session: TypeAlias = onnxruntime.InferenceSession
MAX_THREADS = 4  # the networks are too small to gain from more


def open_session(graph_path: Path, weights_path: Path | None = None) -> Session:
    """Open the ONNX file at `graph_path`, whose external tensors are in `weights_path`."""
    options = onnxruntime.SessionOptions()
    requested_thread_count = (
        os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    )  # "4,2" is valid
    thread_count = (
        (int(requested_thread_count) if requested_thread_count.isdecimal() else 0)
        or os.cpu_count()
        or 1
    )
    options.intra_op_num_threads = min(thread_count, MAX_THREADS)
    # Sessions run sequentially, so the idle threads of one must not spin while another runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    if weights_path:  # from memory: the runtime's file checks fail on symlinks, and without /proc
        weight_bytes = weights_path.read_bytes()
        options.add_external_initializers_from_files_in_memory(
            [weights_path.name], [weight_bytes], [len(weight_bytes)]
        )
    return Session(graph_path.read_bytes(), options, providers=["CPUExecutionProvider"])
