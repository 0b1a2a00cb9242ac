"""Time and memory of `qgrade lint` on large submissions, and on archives that are past the limits.

    python benchmarks/archives.py [--files 50000] [--megabytes 500] [--forms zip,tar.gz,folder]

Each form is linted at a tenth of the size and at the full size. Half of the files are Python source,
which the hygiene check reads in full. Exits 1 if a target is missed.
"""

import argparse
import bz2
import gzip
import json
import random
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from qgrader.archives.writing import write_archive

MEMORY_TARGET_MB = 150
# Ten times the input may take this many times the CPU.
GROWTH_TARGET = 13
QGRADE = Path(sys.executable).with_name("qgrade")
MEGABYTE = 1 << 20
# A child's peak memory starts at its parent's, so a small process stands between this script and qgrade.
MEASURE = """
import os, sys
_, _, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=sys.stderr)
"""


def lint(path):
    """The error codes, the CPU seconds and the peak megabytes of one whole process."""
    command = [sys.executable, "-c", MEASURE, QGRADE, "lint", path, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    findings = [finding for check in json.loads(done.stdout)["checks"] for finding in check["findings"]]
    seconds, megabytes = map(float, done.stderr.split())
    return [finding["code"] for finding in findings if finding["severity"] == "error"], seconds, megabytes


def make_folder(folder, files, megabytes):
    size = int(megabytes * MEGABYTE / files)
    generator = random.Random(0)
    code = b"import numpy as np\n\ndef step(x: float) -> float:\n    return np.tanh(x / 2)  # squash\n"
    for number in range(files - 1):
        path = folder / f"src/part{number // 100}/file{number}.{'py' if number % 2 else 'dat'}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(code * (size // len(code)) if number % 2 else generator.randbytes(size))
    (folder / "build.bash").write_text('echo "python3 main.py"\n')


def make_form(folder, form):
    if form == "folder":
        return folder
    archive = folder.with_suffix(f".{form}")
    if form == "7z":
        subprocess.run(["7z", "a", "-mx1", archive, "."], cwd=folder, check=True, capture_output=True)
    else:
        files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
        write_archive(archive, files)
    return archive


def many_entries(path):
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(300_000):
            archive.writestr(str(number), b"")


def zip_of_zeros(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(11):
            archive.writestr(str(number), bytes(100 * MEGABYTE))


def tar_claiming(kind, compress):
    def make(path):
        header = tarfile.TarInfo("zeros")
        header.type, header.size = kind, 4000 * MEGABYTE
        path.write_bytes(compress(header.tobuf()) + compress(bytes(10 * MEGABYTE)) * 400)

    return make


def sparse_folder(path):
    path.mkdir()
    with open(path / "holes", "wb") as file:
        file.truncate(100_000 * MEGABYTE)


PAST_THE_LIMITS = {
    "zip of 300,000 entries": many_entries,
    "zip of 1,100 MB of zeros": zip_of_zeros,
    "tar.bz2 of 4,000 MB of zeros": tar_claiming(tarfile.REGTYPE, bz2.compress),
    "tar.gz with a 4,000 MB name": tar_claiming(tarfile.GNUTYPE_LONGNAME, gzip.compress),
    "folder with a 100 GB sparse file": sparse_folder,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--megabytes", type=float, default=500)
    parser.add_argument("--forms", default="zip,tar.gz,folder", help="also tar, tar.bz2, tar.xz and 7z")
    options = parser.parse_args()
    met = True
    with tempfile.TemporaryDirectory() as scratch:
        small, full = Path(scratch, "small"), Path(scratch, "full")
        make_folder(small, options.files // 10, options.megabytes / 10)
        make_folder(full, options.files, options.megabytes)
        print(f"{options.files:,} files and {options.megabytes:g} MB, against a tenth of that")
        for form in options.forms.split(","):
            _, small_seconds, _ = lint(make_form(small, form))
            errors, seconds, megabytes = lint(make_form(full, form))
            growth = seconds / small_seconds
            met &= not errors and growth <= GROWTH_TARGET and megabytes < MEMORY_TARGET_MB
            print(f"  {form:<34}{seconds:6.2f} CPU s {megabytes:5.0f} MB  {growth:.1f}×", *errors)
        print("Past the default limits")
        for number, (name, make) in enumerate(PAST_THE_LIMITS.items()):
            make(path := Path(scratch, str(number)))
            errors, seconds, megabytes = lint(path)
            met &= errors == ["archive-too-large"] and megabytes < MEMORY_TARGET_MB
            print(f"  {name:<34}{seconds:6.2f} CPU s {megabytes:5.0f} MB ", *errors)
    print("Targets met" if met else "A target was missed")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
