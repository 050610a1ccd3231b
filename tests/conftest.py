import pytest


@pytest.fixture(scope="session", autouse=True)
def _key_of_the_tests(tmp_path_factory):
    """Keeps the tests from making a key, or a list of what was pushed, in the user's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOOTMATRIX_KEY_FILE", str(tmp_path_factory.mktemp("key") / "digest.key"))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield
