import json
from dataclasses import replace

import pytest

from factories import (
    MIXAMO_NAMES,
    build_mixamo_skeleton,
)
from motiondoor.errors import FormatError
from motiondoor.retarget.bone_mapping import schema
from motiondoor.retarget.bone_mapping.detection import find_roles
from motiondoor.retarget.humanoid import Humanoid


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_bone_map_round_trips_and_ignores_namespaces(tmp_path, encoding):
    skeleton = build_mixamo_skeleton()
    bone_name_by_role = {
        role: skeleton.names[joint] for role, joint in find_roles(skeleton).items()
    }
    (tmp_path / "map.json").write_text(schema.serialize_bone_map(bone_name_by_role), encoding)
    renamed_skeleton = replace(skeleton, names=tuple(f"other:{name}" for name in MIXAMO_NAMES))
    humanoid = Humanoid.from_rest(renamed_skeleton, schema.load_bone_map(tmp_path / "map.json"))
    assert humanoid.bones == Humanoid.from_rest(skeleton).bones


@pytest.mark.parametrize(
    ("overrides", "message_pattern"),
    [
        ({"version": 2}, "newer"),
        ({"version": "1"}, "integer"),
        ({"format": "x"}, "not a bone map"),
        ({"bones": {"tail": "a"}}, "tail"),
    ],
)
def test_invalid_bone_map_raises_format_error(overrides, message_pattern):
    with pytest.raises(FormatError, match=message_pattern):
        schema.parse_bone_map(json.dumps(json.loads(schema.serialize_bone_map({})) | overrides))
