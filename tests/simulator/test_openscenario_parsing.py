import contextlib
import gzip
import math
import os
from pathlib import Path

import pytest

from beampilot_core.errors import InputError
from beampilot_simulator.openscenario.expressions import resolve
from beampilot_simulator.xml_files import parse_xml, read_bytes

hypothesis = pytest.importorskip("hypothesis")
st = hypothesis.strategies

VALUES = {"v": 36.0, "lane": "-4", "on": True, "name": "car"}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$name", "car"),
        ("${$v / 3.6}", 10),
        ("${1 + 2 * 3 - 4 - 5}", -2),
        ("${-$lane * -2}", -8),
        ("${12 / 3 / 2 + 1.5e1}", 17),
        ("${-7 % 4}", -3),
        ("${round(2.5) + floor(-0.5) + ceil(0.1)}", 3),
        ("${pow(2, 1 + 2) + sqrt(max(9, 4)) * sign(-3)}", 5),
        ("${acos(cos(pi / 3))}", math.pi / 3),
        ("${not $on or $on and false}", False),
    ],
)
def test_expressions(text, value):
    assert resolve(text, VALUES) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("${__import__('os')}", "unknown function '__import__'"),
        ("${$w}", r"unknown parameter '\$w'"),
        ("${$name + 1}", "needs a number"),
        ("${1 / 0}", "has no value"),
        ("${pow(9, pow(9, 9))}", "has no value"),
        ("${(1 + 2}", "unexpected '}'"),
        ("${" + "(" * 99 + "1" + ")" * 99 + "}", "nested deeper"),
        ("${" + "1+" * 999 + "1}", "over the limit"),
    ],
    ids=range(8),
)
def test_bad_expressions_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        resolve(text, VALUES)


@hypothesis.given(st.lists(st.tuples(st.integers(-9, 9), st.integers(-9, 9)), min_size=1))
def test_products_bind_tighter_than_sums(pairs):
    text = " + ".join(f"{a} * {b}" for a, b in pairs[:40])
    assert resolve(f"${{{text}}}", {}) == sum(a * b for a, b in pairs[:40])


SYMBOLS = [*"()+-*/%,}$.", "1", "0", "1e11", "$v", "$name", "pow", "sqrt", "round", "not", "²"]


@hypothesis.given(st.lists(st.sampled_from(SYMBOLS), max_size=12))
def test_any_expression_is_finite_or_refused(symbols):
    with contextlib.suppress(InputError):
        assert math.isfinite(resolve("${" + " ".join(symbols) + "}", VALUES))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'<!DOCTYPE a [<!ENTITY x "xx">]><a b="&x;"/>', "entities is not allowed"),
        (b'<!DOCTYPE a SYSTEM "other.dtd"><a/>', "entities is not allowed"),
        (b"<a>" * 100, "nested deeper"),
        (b"<a>\n<b></a>", "line 2: not valid XML"),
        (b"<html/>", "where <a> was expected"),
        (b"", "not valid XML"),
    ],
    ids=range(6),
)
def test_hostile_xml_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        parse_xml(data, Path("file"), "a")


@hypothesis.given(st.binary(max_size=20), st.sampled_from([b"", b"<a>", b"\xff\xfe", b"<a b='"]))
def test_any_bytes_are_a_tree_or_refused(tail, head):
    with contextlib.suppress(InputError):
        assert parse_xml(head + tail, Path("file"), "a").tag == "a"


def test_what_is_too_large_or_no_file_is_refused_unparsed(tmp_path):
    (tmp_path / "large.gz").write_bytes(gzip.compress(b" " * 100_000))
    (tmp_path / "tags").write_bytes(b"<a/>" * 200)
    (tmp_path / "broken.gz").write_bytes(b"<a/>")
    os.mkfifo(tmp_path / "pipe")
    messages = {
        "large.gz": "1,000 bytes",
        "tags": "31 tags",
        "broken.gz": "gzip",
        "pipe": "regular",
    }
    for name, message in messages.items():
        with pytest.raises(InputError, match=message):
            read_bytes(tmp_path / name, 1000)
