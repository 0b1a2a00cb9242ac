"""Many submissions at once: a platform's download in, its gradebook out."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qgrader.classroom.batch import grade_class

__all__ = ["grade_class"]


def __getattr__(name: str) -> Any:
    # Late, so that importing one module of this package does not import the whole grader.
    if name != "grade_class":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from qgrader.classroom.batch import grade_class

    return grade_class
