"""Links become copies. They are resolved among the archive's own names, never on the disk."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from qgrader.archives.names import MAX_DEPTH, parents

_MAX_STEPS = 3 * MAX_DEPTH


def copies_for_links(
    links: dict[str, str], files: set[str], folders: set[str]
) -> Iterator[tuple[str, str | None]]:
    """Each name to make, with what it copies: None if it leads out, nowhere or in a circle."""
    usable = {name: target for name, target in links.items() if name not in files and name not in folders}
    children = defaultdict(list)
    for name in sorted({*files, *folders, *usable} - {""}):
        children[posixpath.dirname(name)].append(name)

    def expand(name: str, source: str, entered: tuple[str, ...]) -> Iterator[tuple[str, str | None]]:
        original = _resolve(source, usable) if source in usable else source
        if original in files:
            yield name, original
        elif original and original in folders and len(entered) < MAX_DEPTH and not _holds(original, entered):
            yield name, original
            for child in children[original]:
                yield from expand(f"{name}/{posixpath.basename(child)}", child, (*entered, child))
        else:
            yield name, None

    for name in links:
        if name in usable and not any(parent in usable or parent in files for parent in parents(name)):
            yield from expand(name, name, (name,))
        else:
            yield name, None


def _holds(folder: str, names: tuple[str, ...]) -> bool:
    return any(name.startswith(folder + "/") for name in names)


def _resolve(link: str, links: dict[str, str]) -> str | None:
    """Walk to where a link leads, as the kernel would."""
    place, last = posixpath.split(link)
    pending = [last]
    for _ in range(_MAX_STEPS):
        if not pending:
            return place
        part = pending.pop()
        step = f"{place}/{part}" if place else part
        if part == "..":
            if not place:
                return None
            place = place.rpartition("/")[0]
        elif step in links:
            if links[step][:1] in ("", "/"):
                return None
            pending += reversed(links[step].split("/"))
        elif part not in ("", "."):
            place = step
    return None
