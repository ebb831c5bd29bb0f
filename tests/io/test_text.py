"""Encodings, and the limit on line length."""

import gzip

import pytest

from priorlens import limits
from support.inputs import capture_error, evaluate_effects, write_file

TEXT = "gene\testimate\tse\r\nµg – Müller’s\t-0.5\t0.25\r\n"


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
def test_reader_decodes_encoding(tmp_path, encoding, compress):
    actual = evaluate_effects(write_file(tmp_path, compress(TEXT.encode(encoding))))
    assert actual.select("item", "data_estimate").rows() == [("µg – Müller’s", -0.5)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_reader_decodes_non_ascii_text_after_first_block(tmp_path, encoding):
    content = "gene,estimate,se,note\n" + f"a,1,1,{'x' * 1000}\n" * 1500 + "é,1,1,x\n"
    assert evaluate_effects(write_file(tmp_path, content.encode(encoding)))["item"][-1] == "é"


def test_error_in_utf16_file_has_line_number(tmp_path):
    table = write_file(tmp_path, f"{TEXT}\r\nb\tx\t1\r\n".encode("utf-16"))
    assert "line 4, column estimate" in capture_error(evaluate_effects, table)


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_line_length_limit_applies_to_every_line(tmp_path, compress):
    content = b"gene,estimate,se\n" + b"a,1,1\n" * 50_000 + b"x" * limits.MAX_LINE_BYTES + b",1,1\n"
    message = capture_error(evaluate_effects, write_file(tmp_path, compress(content)))
    assert "line 50002: a line is longer than 4,000,000 bytes" in message


def test_bgzip_file_needs_end_of_file_block(tmp_path):
    def compress_block(content):
        body = gzip.compress(content)[10:]
        header = bytes.fromhex("1f8b08040000000000ff060042430200")
        return header + (len(body) + 17).to_bytes(2, "little") + body

    content = compress_block(TEXT.encode())
    assert "truncated" in capture_error(evaluate_effects, write_file(tmp_path, content))
    complete = write_file(tmp_path, content + compress_block(b""))
    assert evaluate_effects(complete)["data_estimate"].to_list() == [-0.5]
