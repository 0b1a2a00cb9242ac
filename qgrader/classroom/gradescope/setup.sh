#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the image.
set -euo pipefail
umask 022
cd "$(dirname "$0")"
source ./shared.sh
export DEBIAN_FRONTEND=noninteractive

apt-get update
# Ubuntu packages one finished Python a release, and that of 22.04 is too old.
if grep -qx ID=ubuntu /etc/os-release; then
    apt-get install -y software-properties-common
    add-apt-repository -y ppa:deadsnakes/ppa
fi
apt-get install -y --no-install-recommends {"$python","$course_python"}{,-venv} libseccomp2 "${system_packages[@]}"

# Students get an environment of their own, so the course's versions need not suit qgrade.
"$python" -m venv "$root/python"
"$root/python/bin/python" -m pip install --no-cache-dir -r requirements.txt -c constraints.txt
"$root/python/bin/python" -m compileall -q lib
"$course_python" -m venv "$root/course"
if [ -s course-requirements.txt ]; then
    "$root/course/bin/python" -m pip install --no-cache-dir -r course-requirements.txt -c course-constraints.txt
fi
if [ -d course-lib ]; then
    cp -r --no-preserve=mode course-lib/. "$root/course/lib/$course_python/site-packages"
fi
lock_out_students

# Find out now, not on a student's submission, if this image cannot grade. Exit code 1 is only a low score.
trial=$(mktemp -d)
trap 'rm -r "$trial"' EXIT
qgrade() { "${grader[@]}" -c 'from qgrader.cli.app import main; main()' "$@"; }
qgrade reference export "$trial/reference.zip"
qgrade check "$trial/reference.zip" -a assignment.toml || [ $? = 1 ]
