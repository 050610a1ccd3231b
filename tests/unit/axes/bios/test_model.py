import pytest

from bootmatrix.axes.bios.model import is_version


@pytest.mark.parametrize(("wanted", "reported"), [("1.80", "1.80"), ("1.80", "P1.80"), ("f20", "F20")])
def test_a_makers_letter_and_case_do_not_matter(wanted, reported):
    assert is_version(wanted, reported)


@pytest.mark.parametrize(
    ("wanted", "reported"),
    [("1.8", "1.80"), ("1.80", "11.80"), ("1.80", "1x80"), ("P1.80", "L1.80"), ("1.80", "")],
)
def test_all_else_does(wanted, reported):
    assert not is_version(wanted, reported)
