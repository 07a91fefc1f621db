"""Reading the animations of a glTF or GLB file."""

import base64
import logging
import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pygltflib
from scipy.interpolate import BPoly
from scipy.spatial.transform import Rotation, Slerp

from motiondoor.arrays import Array
from motiondoor.errors import FormatError
from motiondoor.formats.gltf_bind_pose import Skin, compute_bind_pose
from motiondoor.formats.limits import MAX_JOINT_FRAMES, check_byte_count, check_size
from motiondoor.motion.rotations import from_quaternions, invert_rotations, remove_scale
from motiondoor.motion.skeleton import Skeleton, Take

DEFAULT_FPS = 30.0  # for sparse keyframes; glTF stores times in seconds and no frame rate
_MIN_FPS, _MAX_FPS = 19.5, 240.5  # the range of detected frame rates
_COMPONENT_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_ACCESSOR_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_DEFAULT_TRANSFORM = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
_logger = logging.getLogger(__name__)


def read_gltf(path: Path) -> list[Take]:
    """Return one take for each animation, with the bind pose as its rest pose."""
    try:
        document = _Document(path)
        time_spans = [
            (animation, document.get_time_span(animation)) for animation in document.gltf.animations
        ]
        frame_count = sum(seconds * fps + 1 for _, (_, seconds, fps) in time_spans)
        if frame_count * len(document.gltf.nodes) > MAX_JOINT_FRAMES:
            raise FormatError(
                f"the animations are too long; the total limit is {MAX_JOINT_FRAMES} joint frames"
            )
        takes = [document.read_take(animation, *span) for animation, span in time_spans]
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError) as error:
        raise FormatError(f"it is not valid glTF ({error!r})") from error
    if not takes:
        raise FormatError("it has no animation")
    return takes


class _Document:
    def __init__(self, path: Path) -> None:
        self.gltf, self._directory = _parse_gltf(path.read_bytes()), path.parent.resolve()
        self._buffers: dict[str | None, bytes] = {}  # by URI; loaded on first use
        nodes = self.gltf.nodes
        check_size(1, len(nodes), DEFAULT_FPS)
        child_indices = {child for node in nodes for child in node.children}
        self._node_order = [index for index in range(len(nodes)) if index not in child_indices]
        self._parents = [-1] * len(self._node_order)
        for joint, node in enumerate(self._node_order):  # the list is also the traversal queue
            self._node_order += nodes[node].children
            self._parents += [joint] * len(nodes[node].children)
            if len(self._node_order) > len(nodes):
                raise FormatError("its nodes do not form a tree")
        default_pose = self._compute_world_matrices({}, 1)[0]
        self._rest = compute_bind_pose(default_pose, self._parents, self._read_skins(path))
        names = tuple(nodes[node].name or f"node{node}" for node in self._node_order)
        self._skeleton = Skeleton(names, tuple(self._parents), self._rest[:, :3, 3])

    def _read_skins(self, path: Path) -> list[Skin]:
        joint_by_node = {node: joint for joint, node in enumerate(self._node_order)}
        skins = []
        for index, skin in enumerate(self.gltf.skins):
            if skin.inverseBindMatrices is None:
                continue
            try:
                column_major_matrices = self._read_accessor(skin.inverseBindMatrices).reshape(
                    -1, 4, 4
                )
            except FormatError as error:  # the animation's buffers may be readable regardless
                _logger.warning("Ignoring the bind pose of skin %d in %s: %s.", index, path, error)
                continue
            joints = [joint_by_node[node] for node in skin.joints]
            mesh_nodes = [
                joint
                for node, joint in joint_by_node.items()
                if self.gltf.nodes[node].skin == index
            ]
            skins.append(
                Skin(joints, column_major_matrices[: len(joints)].transpose(0, 2, 1), mesh_nodes)
            )
        return skins

    def get_time_span(self, animation: pygltflib.Animation) -> tuple[float, float, float]:
        """Return the start time and duration in seconds, and the frame rate."""
        key_times = [
            self._read_accessor(index)
            for index in {sampler.input for sampler in _get_samplers(animation).values()}
        ]
        times = np.unique(np.concatenate(key_times)) if key_times else np.zeros(1)
        if not np.isfinite(times).all():
            raise FormatError("its keyframe times are not finite")
        start_time, seconds, fps = times[0], times[-1] - times[0], _detect_fps(times)
        check_size(seconds * fps + 1, len(self._node_order), fps)
        return start_time, seconds, fps

    def read_take(
        self, animation: pygltflib.Animation, start: float, seconds: float, fps: float
    ) -> Take:
        """Sample `animation` at `fps`, for `seconds` from the time `start`."""
        times = start + np.arange(round(seconds * fps) + 1) / fps
        curves = {
            target: _evaluate_sampler(
                self._read_accessor(sampler.input)[:, 0],
                self._read_accessor(sampler.output),
                sampler.interpolation,
                times,
            )
            for target, sampler in _get_samplers(animation).items()
        }
        world_matrices = self._compute_world_matrices(curves, len(times))
        if not np.isfinite(world_matrices).all():
            raise FormatError("a node transform is not finite")
        rotations = remove_scale(world_matrices) @ invert_rotations(remove_scale(self._rest))
        return Take(
            animation.name or "", self._skeleton, rotations, world_matrices[..., :3, 3], fps
        )

    def _compute_world_matrices(
        self, curves: dict[tuple[int, str], Array], frame_count: int
    ) -> Array:
        """Return (frames, nodes, 4, 4) world matrices from `curves`, keyed by (node, property)."""
        world_matrices = np.tile(np.eye(4), (frame_count, len(self._node_order), 1, 1))
        for joint, (index, parent) in enumerate(zip(self._node_order, self._parents, strict=True)):
            node = self.gltf.nodes[index]
            translation, rotation, scale = (
                curves.get((index, path), np.array([getattr(node, path) or default_value], float))
                for path, default_value in _DEFAULT_TRANSFORM.items()
            )
            world_matrices[:, joint, :3, :3] = from_quaternions(rotation) * scale[:, None]
            world_matrices[:, joint, :3, 3] = translation
            if node.matrix:
                world_matrices[:, joint] = np.reshape(node.matrix, (4, 4)).T
            if parent >= 0:
                world_matrices[:, joint] = world_matrices[:, parent] @ world_matrices[:, joint]
        return world_matrices

    def _load_buffer(self, uri: str | None) -> bytes:
        if uri is None:
            return bytes(self.gltf.binary_blob())
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        buffer_path = self._directory / unquote(uri)
        # The lexical check is first: on Windows, resolving a UNC path accesses the network.
        resolved_paths = (
            path_resolver(buffer_path) for path_resolver in (os.path.abspath, os.path.realpath)
        )
        if not (
            all(Path(path).is_relative_to(self._directory) for path in resolved_paths)
            and buffer_path.is_file()
        ):
            raise FormatError(f"the buffer {uri[:100]!r} must be a file in the same directory")
        loaded_byte_count = sum(map(len, self._buffers.values()))
        check_byte_count(loaded_byte_count + buffer_path.stat().st_size, "the buffer data")
        return buffer_path.read_bytes()

    def _read_accessor(self, index: int) -> Array:
        accessor = self.gltf.accessors[index]
        dtype, component_count = (
            _COMPONENT_DTYPES[accessor.componentType],
            _ACCESSOR_WIDTHS[accessor.type],
        )
        if accessor.count > MAX_JOINT_FRAMES:
            raise FormatError(
                f"accessor {index} has too many elements: {accessor.count}, "
                f"with a limit of {MAX_JOINT_FRAMES}"
            )
        values = self._read_buffer_view(accessor, accessor.count, component_count, dtype).astype(
            float
        )
        if sparse_accessor := accessor.sparse:
            index_dtype = _COMPONENT_DTYPES[sparse_accessor.indices.componentType]
            row_indices = self._read_buffer_view(
                sparse_accessor.indices, sparse_accessor.count, 1, index_dtype
            )[:, 0]
            values[row_indices] = self._read_buffer_view(
                sparse_accessor.values, sparse_accessor.count, component_count, dtype
            )
        return np.maximum(values / np.iinfo(dtype).max, -1) if accessor.normalized else values

    def _read_buffer_view(
        self, reference: Any, element_count: int, width: int, dtype: str
    ) -> Array:
        """Return (element_count, width) values from `reference`'s buffer view, or zeros."""
        if reference.bufferView is None:
            return np.zeros((element_count, width), dtype)
        buffer_view, item_size = (
            self.gltf.bufferViews[reference.bufferView],
            np.dtype(dtype).itemsize,
        )
        uri = self.gltf.buffers[buffer_view.buffer].uri
        if uri is None and any("meshopt" in name for name in buffer_view.extensions or ()):
            raise FormatError("its animation is compressed with meshopt; export it without that")
        if uri not in self._buffers:
            self._buffers[uri] = self._load_buffer(uri)
        byte_offset = (buffer_view.byteOffset or 0) + (reference.byteOffset or 0)
        strides = (buffer_view.byteStride or item_size * width, item_size)
        if byte_offset + (element_count - 1) * strides[0] + item_size * width > len(
            self._buffers[uri]
        ):
            raise FormatError(f"buffer {buffer_view.buffer} is truncated")
        return np.ndarray((element_count, width), dtype, self._buffers[uri], byte_offset, strides)


def _parse_gltf(content: bytes) -> pygltflib.GLTF2:
    if content.startswith(b"glTF"):
        if len(content) < max(int.from_bytes(content[8:12], "little"), 20):
            raise FormatError(f"it is truncated at {len(content)} bytes")
        if content[4] != 2:
            raise FormatError(f"the GLB version must be 2, got {content[4]}")
        return pygltflib.GLTF2.load_from_bytes(content)
    try:  # load_json would decode with the locale's encoding
        return pygltflib.GLTF2.gltf_from_json(content.decode("utf-8-sig"))
    except ValueError as error:
        raise FormatError(f"it is truncated, or is not glTF ({error})") from error


def _detect_fps(times: Array) -> float:
    """Return the frame rate of the grid on which the sorted keyframe `times` lie.

    Irregular keyframes are sampled at their median rate, or at DEFAULT_FPS if that is higher.
    """
    intervals = np.diff(times)
    intervals = intervals[intervals > 1e-4]  # shorter ones are rounding errors between channels
    if not len(intervals):
        return DEFAULT_FPS
    frame_time = intervals[intervals < 1.5 * intervals.min()].mean()
    frame_count, seconds = np.round(intervals / frame_time).sum(), times[-1] - times[0]
    fps = frame_count / seconds
    frame_indices = (times - times[0]) * fps
    # Some exporters round times to milliseconds.
    is_on_grid = np.abs(frame_indices - np.round(frame_indices)).max() / fps < 1.1e-3
    if not (is_on_grid and _MIN_FPS < fps < _MAX_FPS):
        return float(np.clip(np.round(1 / np.median(intervals)), DEFAULT_FPS, int(_MAX_FPS)))
    is_integer_fps = abs(frame_count / round(fps) - seconds) < 6e-4
    return float(round(fps) if is_integer_fps else fps)


def _get_samplers(
    animation: pygltflib.Animation,
) -> dict[tuple[int, str], pygltflib.AnimationSampler]:
    return {
        (channel.target.node, channel.target.path): animation.samplers[channel.sampler]
        for channel in animation.channels
        if channel.target.path in _DEFAULT_TRANSFORM
    }


def _evaluate_sampler(
    key_times: Array, values: Array, interpolation: str | None, times: Array
) -> Array:
    times = np.clip(times, key_times[0], key_times[-1])
    if interpolation == "CUBICSPLINE":
        in_tangents, values, out_tangents = values[0::3], values[1::3], values[2::3]
        if len(key_times) > 1:  # as Bezier curves, since a key's two tangents may differ
            handle_seconds, start_values, end_values = (
                np.diff(key_times)[:, None] / 3,
                values[:-1],
                values[1:],
            )
            control_points = (
                start_values + handle_seconds * out_tangents[:-1],
                end_values - handle_seconds * in_tangents[1:],
            )
            return BPoly(np.stack([start_values, *control_points, end_values]), key_times)(times)
    if interpolation == "STEP" or len(key_times) == 1:
        return values[np.searchsorted(key_times, times + 1e-5, side="right") - 1]
    if values.shape[1] == 4:
        return Slerp(key_times, Rotation.from_quat(values))(times).as_quat()
    return np.stack([np.interp(times, key_times, column) for column in values.T], axis=1)
