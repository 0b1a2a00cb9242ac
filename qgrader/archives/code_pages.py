"""An old archive does not say which code page its names are in. The student's source often does."""

import re
from contextlib import suppress
from itertools import product

from qgrader.archives.formats import head_of
from qgrader.archives.names import fits
from qgrader.archives.submission import Submission
from qgrader.filekinds import SOURCE_BYTES, is_own_source
from qgrader.text import decode

# How such names were read from a zip and from a tar, and what Windows may have written.
_ASSUMED = ("cp437", "latin-1")
_CODE_PAGES = ("gbk", "cp950", "cp932", "cp949", "cp866", "cp850", "cp852", "cp857", "cp1251", "cp1252")
_MOST_FILES = 200


def with_names_from_source(submission: Submission) -> Submission:
    """Rename files to the reading of their names that the source mentions most, if that is another one."""
    foreign = [name for name in submission.files if not name.isascii()]
    if not foreign:
        return submission
    sources = [name for name in submission.files if is_own_source(name)][:_MOST_FILES]
    texts = (decode(head_of(submission.root / name, SOURCE_BYTES)) for name in sources)
    words = set().union(*(_foreign_words(text) for text in texts if not text.isascii()))
    readings = ["\0".join(foreign)]
    for assumed, page in product(_ASSUMED, _CODE_PAGES) if words else ():
        with suppress(UnicodeError):
            readings.append(readings[0].encode(assumed).decode(page))
    likeliest = max(dict.fromkeys(readings), key=lambda reading: len(words & _foreign_words(reading)))
    if likeliest == readings[0]:
        return submission
    best = dict(zip(foreign, likeliest.split("\0"), strict=True))
    new_names = set(best.values())
    if len(new_names) < len(foreign) or not all(map(fits, new_names)) or not new_names.isdisjoint(foreign):
        return submission
    for old, new in best.items():
        (submission.root / new).parent.mkdir(parents=True, exist_ok=True)
        (submission.root / old).rename(submission.root / new)
    files = sorted(best.get(name, name) for name in submission.files)
    return Submission(submission.root, files, submission.warnings)


def _foreign_words(text: str) -> set[str]:
    # One letter alone could be a match by chance.
    return {word for word in set(re.findall(r"[^\x00-/:-@[-^`{-\x7f]{2,}", text)) if not word.isascii()}
