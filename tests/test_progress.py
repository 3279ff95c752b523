"""The line that a long command prints."""

import time

import pytest

from shapewright.batches.progress import Progress


@pytest.mark.parametrize(
    ("done", "line"),
    [
        (31_400, "31,400 of 47,100, 1,570 a second, 0:00:10 left\n"),
        (5, "5 of 47,100, 0.25 a second, 2 days, 4:19:40 left\n"),
    ],
)
def test_progress_is_in_plain_numbers(monkeypatch, capsys, done, line):
    monkeypatch.setattr(time, "monotonic", lambda: 0)
    progress = Progress()
    monkeypatch.setattr(time, "monotonic", lambda: 20)
    progress(done, 47_100)
    assert capsys.readouterr().err == line
