"""Many submissions at once: a platform's download in, its gradebook and feedback out.

`batch` runs three steps:
1. `inputs` reads and checks everything, and only then writes. The download becomes `works`, the `roll` says
   whose they are, and `overrides` become `decisions`. `memory` holds the rest of what earlier runs knew.
2. `jobs` grade what the `store` lacks, on `workers` or a `cluster`.
3. `publishing` has `settling` make each student's row, and writes `tables`, `gradebook`, `pages`
   and `feedback`.
"""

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
