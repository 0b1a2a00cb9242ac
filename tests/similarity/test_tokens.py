import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgrader.fingerprints.tokens import tokenize
from qgrader.fingerprints.winnowing import RUN, WINDOW, hash_runs, long_matches, tokens_covered, winnow


def shape(text, language):
    tokens = tokenize(text.encode(), language)
    return tokens.kinds.tolist(), tokens.echoes.tolist()


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("python", "a = a + b", "größe = größe + θ"),
        ("python", "self.gamma = gamma", "self.gamma = discount"),
        ("python", "f(a, b)", "\ufeffg(\r\n    x,  # it's first\r\n    y,\r\n)"),
        ("python", "x = a + b", "x = (\n a\n + \\\n b\n)"),
        ("python", "def f(): return 'a'", 'def f():\n    r"""Doc # \'."""\n    return f"b # c"'),
        ("python", "x = 1", "import os\nfrom a.b import (\n c,\n d)\nx = 1.5e-3"),
        ("python", "w = [[1]]", "w = [[0.1, -2e-5],\n [3, 4]]"),
        ("java", "if (a) b = c;", "if(x)\n{ /* y = 1;\n */ this.y = z; // done\n}"),
        ("java", "int f() {}", "package p;\nimport a.B;\n@Override public static final int g() { }"),
        ("cpp", "vector<int> v;", "#include <vector>\nconst std::vector< int > values ;"),
    ],
)
def test_disguises_change_nothing(language, one, other):
    assert shape(one, language) == shape(other, language)


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("python", "a = a + b", "a = b + c"),
        ("python", "a = b // c", "a = b"),
        ("python", "a = '#' + b", "a = '#'"),
        ("python", "important = 1", ""),
        ("java", "if (a) f();", "while (a) f();"),
        ("cpp", 'a = "//" + b;', 'a = "//";'),
        ("cpp", "a = '\"' + b;", "a = '\"';"),
    ],
)
def test_other_code_is_told_apart(language, one, other):
    assert shape(one, language) != shape(other, language)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_lines_are_counted_through_comments_and_tables(newline):
    text = "a\n/* two\nthree */ b\n\n{1,\n2}\nc".replace("\n", newline)
    assert tokenize(text.encode(), "cpp").lines.tolist() == [1, 3, 5, 7]


@given(
    st.binary() | st.text("\"'\\/*#.,(1e- \na", max_size=60).map(str.encode),
    st.sampled_from(["python", "java", "cpp"]),
)
def test_any_bytes_give_tokens_on_real_lines(data, language):
    tokens = tokenize(data, language)
    assert len(hash_runs(tokens)) == max(len(tokens.kinds) - RUN + 1, 0)
    assert all(1 <= line <= len(data.splitlines()) for line in tokens.lines)


HASHES = st.integers(0, 2**32 - 1)


@given(st.lists(HASHES), st.lists(HASHES, min_size=WINDOW), st.lists(HASHES))
def test_a_shared_window_gives_a_shared_fingerprint(before, shared, after):
    one, other = np.array(before + shared, np.uint32), np.array(shared + after, np.uint32)
    assert set(one[winnow(one)]) & set(other[winnow(other)])


def test_only_unbroken_matches_make_a_long_passage():
    places = long_matches(np.array([True] * 5 + [False] + [True] * 40 + [False, True]))
    assert places.tolist() == list(range(6, 46))
    assert tokens_covered(places) == 39 + RUN
