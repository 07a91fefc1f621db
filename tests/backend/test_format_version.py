import pytest

from motiondoor.errors import FormatError, ModelError
from motiondoor.format_version import check_format_version


@pytest.mark.parametrize("version", [2, 3])
def test_supported_version_is_accepted(version):
    check_format_version(version, 3, "The file", min_version=2)


@pytest.mark.parametrize(
    ("version", "expected_message"),
    [
        (4, "version 4 .* newer"),
        (1, "unsupported format version 1"),
        ("2", "integer"),
        (None, "None"),
    ],
)
def test_error_names_the_version_and_the_supported_range(version, expected_message):
    with pytest.raises(FormatError, match=expected_message) as error:
        check_format_version(version, 3, "The file", min_version=2)
    assert "2 to 3" in str(error.value)


def test_error_type_is_configurable():
    with pytest.raises(ModelError):
        check_format_version(2, 1, "The model", error_type=ModelError)
