#!/usr/bin/env bash
# Makes .venv, installs qgrade with what its tests need, and prints the commands to run.
set -euo pipefail
cd "$(dirname "$0")"

python=${PYTHON:-python3}
if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "qgrade needs Python 3.11 or later. Name one with: PYTHON=python3.12 bash build.bash" >&2
    exit 1
fi
"$python" -m venv .venv
.venv/bin/python -m pip install --quiet --editable ".[${1:-test}]"
# An editable install compiles nothing, and where Python may not save bytecode it would at every start.
.venv/bin/python -m compileall -q -x starters/ qgrader reference/qlearner

echo "To run: .venv/bin/qgrade check submissions_example/passes-python"
echo "To test: .venv/bin/pytest -n auto"
