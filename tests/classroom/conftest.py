import pytest

from qgrader.classroom import grade_class
from tests.classroom.helpers import QUICK, Course, use_stand_in
from tests.support import write_tree


@pytest.fixture
def grade(tmp_path):
    """Add files to the class in `in`, and grade it into `out`."""

    def run(files=(), assignment=QUICK, **options):
        write_tree(tmp_path / "in", dict(files))
        return grade_class(tmp_path / "in", tmp_path / "out", assignment, jobs=2, **options)

    return run


@pytest.fixture
def course(tmp_path, monkeypatch):
    use_stand_in(monkeypatch)
    return Course(tmp_path)
