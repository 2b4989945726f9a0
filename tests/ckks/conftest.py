import pytest
from backends import shrunk


@pytest.fixture(scope="session")
def boot():
    return shrunk("boot")
