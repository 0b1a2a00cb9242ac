import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qgrader import filekinds
from qgrader.text import decode, encoding_of, listed


@pytest.mark.parametrize(
    ("name", "language", "program", "own", "library"),
    [
        ("src/Main.JAVA", "java", True, True, False),
        ("src/Makefile", "make", False, True, False),
        ("build.bash", "shell", False, True, False),
        ("vendor/json.hpp", "cpp", True, True, True),
        (".venv/lib/site-packages/a.py", "python", True, False, True),
        ("a.py/model.json", None, False, False, False),
        ("c", None, False, False, False),
    ],
)
def test_what_counts_as_source(name, language, program, own, library):
    tests = filekinds.language_of, filekinds.is_program_source, filekinds.is_own_source, filekinds.is_library
    assert [test(name) for test in tests] == [language, program, own, library]


@settings(derandomize=True, max_examples=60)
@given(st.text(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_unicode_is_read_as_it_was_saved(text, encoding):
    assert decode(f"#{text}".encode(encoding)) == f"#{text}"


@pytest.mark.parametrize("text", ["café = 1", "“€”", "a = 1\n" * 9999 + "é"], ids=range(3))
def test_other_bytes_are_windows_1252(text):
    assert decode(text.encode("cp1252")) == text


@settings(derandomize=True, max_examples=60)
@given(st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf"]), st.binary())
def test_any_bytes_can_be_written_back(mark, rest):
    encoding = encoding_of(data := mark + rest)
    assert data.decode(encoding).encode(encoding) == data


def test_a_long_list_is_cut():
    assert (listed("ab", 2), listed("abcde", 2)) == ("a, b", "a, b and 3 more")
