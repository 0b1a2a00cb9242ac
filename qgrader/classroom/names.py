"""What a file's name says, and how an id is compared and made into a folder's name."""

import hashlib
import re
import unicodedata
from pathlib import PurePath

from qgrader.archives.submission import is_build_script

SB3_MARK = "_stable_baselines3_version"  # a file in each of that library's saved models
# `.tar-1.gz` is how Canvas renames a second upload.
_ARCHIVE_ENDING = re.compile(
    r"(\.(zip|rar|7z|tar(-\d+)?|t?gz|t?bz2?|t?xz|t?zst))+$",
    re.IGNORECASE,
)
_MODEL_ENDING = re.compile(
    r"(\.weights)?\.(pth?|ckpt|h5|hdf5|keras|onnx|safetensors|np[yz]|pkl|pickle|json|csv)(\.tar|\.zip)?$",
    re.IGNORECASE,
)
_DOCUMENTS = (
    "", ".txt", ".md", ".rst", ".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".pptx", ".html",
    ".png", ".jpg", ".jpeg", ".gif", ".mp4", ".mov", ".webm",
)  # fmt: skip
_SAFE_FOLDER = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w.@+ -]{0,58}\w)?", re.IGNORECASE)


def is_archive_name(name: str) -> bool:
    return bool(_ARCHIVE_ENDING.search(name))


def without_archive_ending(name: str) -> str:
    return _ARCHIVE_ENDING.sub("", name) or name


def is_model_name(name: str) -> bool:
    """Whether a saved model or a Q-table could be called so."""
    return bool(_MODEL_ENDING.search(name))


def without_model_ending(name: str) -> str:
    return _MODEL_ENDING.sub("", name) or name


def is_document(name: str) -> bool:
    return PurePath(name).suffix.lower() in _DOCUMENTS


def is_project_file(name: str) -> bool:
    """Source or data: what a build script would need beside it."""
    return not (is_document(name) or is_archive_name(name) or is_build_script(name))


def loose_id(text: str) -> str:
    """An id without what spreadsheets and disks change: case, accents’ form, apostrophes, zeros, `.0`."""
    text = " ".join(re.sub("['’]", "", unicodedata.normalize("NFC", text)).casefold().split())
    number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", text)
    return number[1] if number else text


def folder_name(student_id: str, *, has_lookalike: bool) -> str:
    """The id itself where that is safe on every disk, and otherwise a tame form with a mark of its own."""
    if _SAFE_FOLDER.fullmatch(student_id) and not has_lookalike:
        return student_id
    mark = hashlib.sha256(student_id.encode(errors="replace")).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9-]+', '_', student_id)[:40]}~{mark}"
