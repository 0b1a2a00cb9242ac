"""What kind of file the leading bytes announce. Extensions are often wrong, so they are never asked."""

import re

HEAD_BYTES = 512

_SIGNATURES = {
    "zip": rb"PK(?:\x03\x04|\x05\x06|\x07\x08|00PK)",
    "rar": rb"Rar!\x1a\x07",
    "seven_zip": rb"7z\xbc\xaf\x27\x1c",
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\x00|\x5d\x00\x00..\xff{8}",
    "zstandard": rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18",
    # The oldest tars have no magic word, only the octal numbers of a header. An empty one is all zeros.
    "tar": rb".{257}ustar|.{100}(?:[ 0-7]{6}[ 0-7\x00][ \x00]){3}[ 0-7\x00]{32}.{101}\x00{8}|\x00{512}",
}
_ANY = re.compile(
    b"|".join(b"(?P<%s>%s)" % (kind.encode(), rule) for kind, rule in _SIGNATURES.items()), re.S
)

_NEVER_A_MODEL = {
    rb"%PDF": "a PDF document",
    rb"(?i)\s*<(?:!doctype|html)": "a web page, perhaps saved in place of a download",
    rb"version https://git-lfs": "a Git LFS pointer",
    rb"L\x00\x00\x00\x01\x14|book\x00\x00\x00\x00mark": "a shortcut to another file",
    rb"\Z": "an empty file",
}
_OTHERS = {
    **_NEVER_A_MODEL,
    rb"MZ": "a Windows program or a self-extracting archive",
    rb"[^\x00-\x08]+\Z": "a text file",
}


def archive_kind(head: bytes) -> str | None:
    match = _ANY.match(head)
    return match.lastgroup if match else None


def describe(head: bytes) -> str:
    """What a file that is no archive seems to be."""
    return next((name for rule, name in _OTHERS.items() if re.match(rule, head)), "some other kind of file")


def may_be_a_model(head: bytes) -> bool:
    return not any(re.match(rule, head) for rule in _NEVER_A_MODEL)
