"""Matching the rows of a library's tables to its files."""

import unicodedata

import pytest

from motiondoor.errors import FormatError
from motiondoor_training.dataset.build_log import BuildLog
from motiondoor_training.dataset.sources import find_sources

NFC_FILE_NAME, NFD_FILE_NAME = (
    unicodedata.normalize(form, "détente.bvh") for form in ("NFC", "NFD")
)


def write_library(directory, names, split_rows):
    for name in names:
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).touch()
    (directory / "splits.csv").write_text("\n".join(["file,split", *split_rows]), "utf-8")


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("walk.bvh", "walk"),
        ("day 1/Walk.02.bvh", "day 1\\walk.02"),
        (NFD_FILE_NAME, NFC_FILE_NAME),
        (NFC_FILE_NAME, NFD_FILE_NAME),
        (NFD_FILE_NAME, "DÉTENTE"),
    ],
)
def test_row_matches_without_extension_or_in_another_normalization(tmp_path, name, cell):
    write_library(tmp_path, [name], [f"{cell},test"])
    (tmp_path / "captions.csv").write_text(f"file,caption\n{cell},relaxes", "utf-8")
    (source,) = find_sources(tmp_path, BuildLog())
    assert (source.split, [caption.text for caption in source.captions]) == ("test", ["relaxes"])


def test_row_without_extension_matches_every_format_of_the_take(tmp_path):
    write_library(tmp_path, ["run.bvh", "walk.bvh", "walk.glb"], ["walk,test"])
    assert [source.split for source in find_sources(tmp_path, BuildLog())] == [None, "test", "test"]


@pytest.mark.parametrize("cell", ["wakl.bvh", "sub/walk.fbx", "walk.bvh", ""])
def test_unmatched_split_row_is_an_error(tmp_path, cell):
    write_library(tmp_path, ["sub/walk.bvh"], [f"{cell},test"])
    with pytest.raises(FormatError, match=f"line 2: no motion file matches '{cell}'"):
        find_sources(tmp_path, BuildLog())


def test_unmatched_split_row_is_reported_when_every_file_has_a_split(tmp_path):
    write_library(tmp_path, ["walk.bvh"], ["walk.bvh,train", "deleted.bvh,test"])
    find_sources(tmp_path, build_log := BuildLog())
    assert [entry.what for entry in build_log.entries] == ["splits.csv:3 deleted.bvh"]


def test_conflicting_split_rows_are_an_error(tmp_path):
    write_library(tmp_path, ["walk.bvh"], ["walk.bvh,test", "walk.bvh,train"])
    with pytest.raises(FormatError, match=r"line 3: 'walk\.bvh' is in both test and train"):
        find_sources(tmp_path, BuildLog())


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    ("name", "template"), [("walk.txt", "{}\r\n"), ("captions.csv", "file,caption\r\nwalk.bvh,{}")]
)
def test_caption_file_is_decoded(tmp_path, name, template, encoding):
    expected = "a man\N{RIGHT SINGLE QUOTATION MARK}s walk to the café"
    (tmp_path / "walk.bvh").touch()
    (tmp_path / name).write_bytes(template.format(expected).encode(encoding))
    (source,) = find_sources(tmp_path, BuildLog())
    assert [caption.text for caption in source.captions] == [expected]


def test_utf16_split_list_is_decoded(tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "000001.npy").touch()
    (tmp_path / "test.txt").write_text("000001\n", "utf-16")
    assert [source.split for source in find_sources(tmp_path, BuildLog())] == ["test"]
