import pytest

from tests.similarity.programs import submitter


@pytest.fixture
def submit(tmp_path):
    return submitter(tmp_path)
