"""Writes the virtual environment that a submission sees: an interpreter, some packages and guest/."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from qgrader.sandbox import guest  # which also has Python compile it, once for all jobs

COMMANDS = "Scripts" if sys.platform == "win32" else "bin"
# A script may name the version that its author has.
_SUFFIXES = ("3", *(f"3.{minor}" for minor in range(8, 16)))


def write_venv(folder: Path, executable: Path, version: str) -> Path:
    """Returns its site-packages."""
    if sys.platform == "win32":
        subprocess.run([executable, "-I", "-m", "venv", "--without-pip", folder], check=True)
        # A batch file would never come back from a pip.bat, so Python answers to that name too.
        for name in ("pip", "pip3", *(f"python{suffix}" for suffix in ("3", version))):
            shutil.copyfile(folder / COMMANDS / "python.exe", folder / COMMANDS / f"{name}.exe")
        site = folder / "Lib" / "site-packages"
    else:
        site = folder / "lib" / f"python{version}" / "site-packages"
        folder.chmod(0o755)
        for made in (folder / COMMANDS, site.parent.parent, site.parent, site):
            _make_folder(made)
        settings = f"home = {executable.parent}\ninclude-system-site-packages = false\n"
        write_file(folder / "pyvenv.cfg", settings)
        write_file(folder / COMMANDS / "pip", '#!/bin/sh\nexec "${0%/*}/python" -m pip "$@"\n')
        (folder / COMMANDS / "python").symlink_to(executable)
        for command in ("python", "pip"):
            for suffix in {*_SUFFIXES, version}:
                os.symlink(command, f"{folder}/{COMMANDS}/{command}{suffix}")
    _copy_guest(os.path.dirname(guest.__file__), str(site / "_qgrade"))
    return site


def add_packages(site: Path, files: list[Path], missing: list[str]) -> list[Path]:
    """Returns what else they need: lone modules' bytecode, in a __pycache__ that all of them share."""
    compiled: list[Path] = []
    elsewhere: dict[str, str] = {}
    if sys.platform == "win32":  # where making a link takes a privilege
        for file in reversed(files):
            if file.suffix == ".dist-info":
                shutil.copytree(file, site / file.name, copy_function=shutil.copyfile, dirs_exist_ok=True)
            else:
                elsewhere[file.name.partition(".")[0]] = str(file.parent)
    else:
        modules = [file for file in files if file.suffix == ".py"]
        compiled = [
            path for module in modules for path in module.parent.glob(f"__pycache__/{module.stem}.*.pyc")
        ]
        _make_folder(site / "__pycache__")
        for folder, targets in ((site, files), (site / "__pycache__", compiled)):
            for name, target in {target.name: target for target in reversed(targets)}.items():
                (folder / name).symlink_to(target)
    write_file(site / "_qgrade.pth", f"import _qgrade; _qgrade.install({elsewhere!a}, {missing!a})\n")
    return compiled


def write_file(path: Path, text: str) -> None:
    path.write_text(text, "utf-8")
    path.chmod(0o755)


def _make_folder(path: Path | str) -> None:
    os.mkdir(path)
    os.chmod(path, 0o755)  # whatever the umask, a job's own user must read it


def _copy_guest(source: str, target: str) -> None:
    _make_folder(target)
    for entry in list(os.scandir(source)):
        copy = os.path.join(target, entry.name)
        if entry.is_dir():
            _copy_guest(entry.path, copy)
        elif entry.name.endswith((".py", ".pyc")):  # not what another grader is writing just now
            shutil.copyfile(entry.path, copy)
            os.utime(copy, ns=(entry.stat().st_mtime_ns,) * 2)  # bytecode goes by its source's time
            os.chmod(copy, 0o644)
