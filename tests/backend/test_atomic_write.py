import stat
from pathlib import Path

import pytest

from factories import build_walk_motion
from motiondoor import Plan, atomic_write, read_motion, write_motion
from motiondoor.errors import FormatError, PlanError
from motiondoor.plan.library import Library

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]
ACTION = 'names = ["house salute"]\nperiods = [{ seconds = 2, right_arm = "hand raised" }] # é\n'


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "text",
    ["café", "a man\u2019s walk\n", "Größe, 90°, señor\n", "walk\n" * 100_000 + "café\n"],
    ids=["short", "quote", "accents", "long"],
)
def test_text_is_decoded(encoding, text):
    assert atomic_write.decode_text(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_text_format_accepts_the_encoding(tmp_path, encoding):
    write_motion(build_walk_motion(1), bvh_path := tmp_path / "walk.bvh")
    bvh_path.write_text(bvh_path.read_text(), encoding)
    assert len(read_motion(bvh_path)) == 20
    (tmp_path / "plan.json").write_text('{"0": {"spine": "plié"}}', encoding)
    assert Plan.load(tmp_path / "plan.json").to_dict()["0"]["spine"] == "plié"
    (tmp_path / "studio.toml").write_text(f"[[action]]\n{ACTION}", encoding)
    assert Library([tmp_path]).actions[0].name == "house salute"


@pytest.mark.parametrize(
    ("name", "header"),
    [("studio.TOML", "[[action]]"), ("a.toml", "[[actions]]"), ("a.toml", "[Action]")],
)
def test_action_file_variants_are_read(tmp_path, name, header):
    (tmp_path / name).write_text(f'title = "ours"\n{header}\n{ACTION}', "utf-8")
    (tmp_path / "._studio.toml").write_bytes(bytes(100))
    assert Library([tmp_path]).actions[0].name == "house salute"


@pytest.mark.parametrize(("header", "key"), [("[[move]]", "move"), ("", "names")])
def test_action_under_another_key_is_rejected(tmp_path, header, key):
    (tmp_path / "a.toml").write_text(f"{header}\n{ACTION}", "utf-8")
    with pytest.raises(PlanError, match=f"unexpected key '{key}'"):
        Library([tmp_path])


def test_write_follows_a_symlink_and_keeps_the_mode(tmp_path):
    target_path, link_path = tmp_path / "target", tmp_path / "link.bvh"
    target_path.write_text("old")
    target_path.chmod(0o660)
    link_path.symlink_to(target_path)
    write_motion(build_walk_motion(1), link_path)
    assert link_path.is_symlink()
    assert target_path.read_text().startswith("HIERARCHY")
    assert stat.S_IMODE(target_path.stat().st_mode) == 0o660


def test_write_creates_the_target_of_a_dangling_symlink(tmp_path):
    (tmp_path / "link.npz").symlink_to("target.npz")
    write_motion(build_walk_motion(1), tmp_path / "link.npz")
    assert len(read_motion(tmp_path / "target.npz")) == 20


def test_write_rejects_a_symlink_loop(tmp_path):
    (tmp_path / "link.npz").symlink_to("link.npz")
    with pytest.raises(FormatError, match="not a regular file"):
        write_motion(build_walk_motion(1), tmp_path / "link.npz")


def test_replace_is_retried_while_the_file_is_locked(tmp_path, monkeypatch):
    failures, original_replace = [PermissionError(13, "Access is denied")] * 2, Path.replace

    def replace_after_failures(source, destination):
        if failures:
            raise failures.pop()
        return original_replace(source, destination)

    monkeypatch.setattr(atomic_write, "LOCK_RETRY_DELAYS", (0, 0))
    monkeypatch.setattr(Path, "replace", replace_after_failures)
    write_motion(build_walk_motion(1), tmp_path / "walk.npz")
    assert [path.name for path in tmp_path.iterdir()] == ["walk.npz"]
