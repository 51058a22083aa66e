import os

import pytest

from dogudana import SetupError, Shelf
from dogudana.text import read_lines

TOML = 'name = "道具棚"\r\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_with_a_byte_order_mark_reads_the_same(tmp_path, encoding):
    (tmp_path / "shelf.toml").write_bytes(f"\ufeff{TOML}".encode(encoding))
    assert Shelf.load(tmp_path / "shelf.toml").name == "道具棚"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (f"\n{TOML}".encode("cp932"), "shelf.toml:2: not UTF-8"),
        (TOML.encode("utf-16-le"), "byte order mark"),
        ('name = "a"'.encode("utf-16-be"), "without a byte order mark"),
        (TOML.encode("utf-32"), "UTF-32"),
    ],
)
def test_any_other_encoding_is_refused_with_its_cause(tmp_path, data, cause):
    (tmp_path / "shelf.toml").write_bytes(data)
    with pytest.raises(SetupError, match=cause):
        Shelf.load(tmp_path / "shelf.toml")


def test_a_short_first_line_is_read_without_waiting_for_the_next():
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb", 0) as source, os.fdopen(writing, "wb", 0) as sink:
        sink.write(b"y\n")
        assert next(read_lines(source, "-")) == "y"
