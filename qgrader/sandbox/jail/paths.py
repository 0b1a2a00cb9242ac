"""Which files a submission can reach, as Landlock rules."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from landlockpy import AccessFS, AccessNet, Ruleset, Scope

import qgrader
from qgrader.sandbox.folders import listing
from qgrader.sandbox.python import Python
from qgrader.sandbox.tools import installed_parts, real_path, toolchains

_READ = AccessFS.READ_FILE | AccessFS.EXECUTE
_READ_TREE = _READ | AccessFS.READ_DIR
_DEVICE = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
_WORK = ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.IOCTL_DEV)
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
# Named one by one, since /etc also holds password hashes, keys and tokens.
_SETTINGS = (
    "ld.so.", "ld-musl", "passwd", "group", "nsswitch.conf", "hosts", "localtime", "timezone",
    "locale.alias", "os-release", "mime.types", "magic", "fonts", "terminfo", "java", "python3",
    "matplotlibrc", "crypto-policies",
)  # fmt: skip
_FACTS = (
    "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/maven/m2.conf", "/etc/maven/logging", "/nix/store",
    "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu",
    "/sys/kernel/mm/transparent_hugepage",
)  # fmt: skip


class _Layer(Ruleset):
    def __del__(self) -> None:
        """landlockpy's own prints a traceback at shutdown. A layer is closed by its job or lasts for good."""


class FileRules:
    """Landlock allows only what every layer allows, and that splits the work in two.

    Cutting installed packages out of the system's folders takes hundreds of rules, so that layer is
    made once. The layer of each job is short, and keeps it out of the other jobs' folders.
    """

    def __init__(self, python: Python, home: Path) -> None:
        prefixes = dict.fromkeys([*toolchains().prefixes, python.prefix])
        readable: list[Path | str] = [
            *(part for prefix in prefixes for part in installed_parts(prefix)),
            *(f"/etc/{name}" for name in os.listdir("/etc") if name.startswith(_SETTINGS)),
            *_FACTS,
            *toolchains().path,
            *python.needs,
            python.folder,
        ]
        self._readable = [(path, os.path.isdir(path)) for path in _resolved(readable)]
        self._home = home
        sites = [site for prefix in prefixes for site in _sites(prefix)]
        private: list[Path | str] = [
            Path(qgrader.__file__).parent.parent,
            *python.other_sites,
            *(
                site
                for site in sites
                if site.startswith(f"{python.prefix}/") or os.path.exists(f"{site}/qgrader")
            ),
        ]
        self.shared_layer = self._layer(home, private, Scope.NONE)

    def job_layer(self, work: Path, hidden: Iterable[Path]) -> Ruleset:
        return self._layer(work, [self._home, *hidden], Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET)

    def _layer(self, writable: Path, hidden: Iterable[Path | str], scope: Scope) -> Ruleset:
        rules = _Layer(handled_net=AccessNet.NONE, scoped=scope)
        rules.allow_path(writable, _WORK)
        secrets = list(map(os.path.realpath, dict.fromkeys(hidden)))  # also those that are yet to be made
        grants = [grant for place in self._readable for grant in _around(*place, secrets)]
        for path, access in (*grants, *((device, _DEVICE) for device in _DEVICES)):
            with suppress(FileNotFoundError, PermissionError):
                rules.allow_path(path, access)
        return rules


def _resolved(paths: Iterable[Path | str]) -> list[str]:
    """Those that exist."""
    return list(dict.fromkeys(filter(None, map(real_path, paths))))


def _sites(prefix: Path) -> Iterator[str]:
    for library in (f"{prefix}/{name}" for name in listing(prefix) if name.startswith("lib")):
        for python in (f"{library}/{name}" for name in listing(library) if name.startswith("python3")):
            yield from filter(os.path.isdir, (f"{python}/site-packages", f"{python}/dist-packages"))


def _around(path: str, is_folder: bool, hidden: list[str]) -> Iterator[tuple[str, AccessFS]]:
    """Rules for all of a path but the hidden places in it. Landlock has no rule that denies."""
    inside = [secret for secret in hidden if secret.startswith(f"{path}/")]
    if not inside:
        yield path, _READ_TREE if is_folder else _READ
        return
    yield path, AccessFS.READ_DIR
    with suppress(OSError):
        for entry in list(os.scandir(path)):
            # A rule on a link would open up whatever it leads to.
            if entry.path not in inside and not entry.is_symlink():
                yield from _around(entry.path, entry.is_dir(), inside)
