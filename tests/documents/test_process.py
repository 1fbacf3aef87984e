import os
from contextlib import closing
from hashlib import sha256

import psutil
import pytest

from tests.documents.samples import zipped
from webharvest.documents.process import ReaderProcess
from webharvest.documents.text import MEGABYTE, Limits, Text


@pytest.fixture
def stored(tmp_path):
    def store(content):
        path = tmp_path / (digest := sha256(content).hexdigest())
        path.write_bytes(content)
        return str(path), digest

    return store


def readers():
    return [child for child in psutil.Process().children() if "webharvest.documents.worker" in child.cmdline()]


def test_a_file_that_never_ends_is_given_up(stored, tmp_path):
    os.mkfifo(tmp_path / "endless")
    with closing(ReaderProcess(Limits(seconds=0.5))) as reader:
        (problem,) = reader.read(str(tmp_path / "endless"), "").problems
        assert problem == "reading it takes longer than the limit of 0.5 seconds"
        assert reader.read(*stored(b"next")) == Text("next")
    assert not readers()


def test_a_file_that_needs_too_much_memory_is_given_up(stored):
    large = stored(zipped({"a.txt": "ab\n" * 10_000_000}))
    with closing(ReaderProcess(Limits(memory=150 * MEGABYTE))) as reader:
        assert reader.read(*large).problems == ("reading it needs more than the limit of 150 MB of memory",)
        assert reader.read(*stored(b"next")) == Text("next")


def test_a_file_is_not_blamed_for_a_process_that_had_died(stored):
    with closing(ReaderProcess(Limits())) as reader:
        reader.read(*stored(b"first"))
        (process,) = readers()
        process.kill()
        assert reader.read(*stored(b"next")) == Text("next")


def test_a_missing_or_changed_file_is_to_be_tried_again(stored, tmp_path):
    with closing(ReaderProcess(Limits())) as reader:
        missing, changed = reader.read(str(tmp_path / "none"), ""), reader.read(stored(b"new")[0], "0" * 64)
    assert missing.retry and "cannot be opened" in missing.problems[0]
    assert changed.retry and "has changed" in changed.problems[0]
