"""Stands in for `python -m venv`: the new environment has the promised packages and our pip."""

import importlib
import os
import shutil
import sys
from types import SimpleNamespace

HERE = os.path.dirname(os.path.abspath(__file__))
SITE = os.path.dirname(os.path.dirname(HERE))
VERSION = f"{sys.version_info[0]}.{sys.version_info[1]}"


def add_packages(_builder: object, context: SimpleNamespace) -> None:
    library = "Lib" if os.name == "nt" else f"lib/python{VERSION}"
    site = os.path.join(context.env_dir, library, "site-packages")
    with open(os.path.join(site, "_qgrade.pth"), "w", encoding="utf-8") as file:
        file.write(f"import site; site.addsitedir({SITE!r})\n")
    for name in ("pip", "pip3", f"pip{VERSION}"):
        if os.name == "nt":
            shutil.copy(context.env_exe, os.path.join(context.bin_path, f"{name}.exe"))
        else:
            shutil.copy(os.path.join(SITE, "../../../bin/pip"), os.path.join(context.bin_path, name))


# Whoever imports venv gets the real one, with these changes.
sys.path[:] = [entry for entry in sys.path if entry != HERE]
sys.modules.pop("venv", None)
venv = importlib.import_module("venv")
venv.EnvBuilder._setup_pip = lambda builder, context: None
venv.EnvBuilder.post_setup = add_packages
if __name__ == "__main__":
    venv.main()
