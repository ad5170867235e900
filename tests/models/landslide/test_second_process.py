"""A large scene's outlines are written by a second process. Here every scene counts as large."""

import subprocess
from dataclasses import replace

import numpy as np
import psutil
import pytest
from affine import Affine

from downwind_models.errors import InputError
from downwind_models.landslide import outlines
from downwind_models.landslide.outlines import Outlines, outline_writer
from downwind_models.messages import Wording
from tests.models.files.maps import grid_of
from tests.models.landslide.scenes import valley_files, whole_run

ONE_PIXEL = Outlines(grid_of((1, 1)), np.packbits([True]), np.ones(1, np.uint16), [{"id": 1}])


@pytest.fixture(autouse=True)
def every_scene_is_large(monkeypatch):
    monkeypatch.setattr(outlines, "SECOND_PROCESS_FROM_PIXELS", 0)
    before = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= before


def test_the_outlines_are_those_that_one_process_writes(tmp_path, monkeypatch):
    given = valley_files(tmp_path)
    by_two = whole_run(tmp_path / "two", **given)
    monkeypatch.setattr(outlines, "SECOND_PROCESS_FROM_PIXELS", 10**9)
    assert by_two.features == whole_run(tmp_path / "one", **given).features != []


def test_the_second_process_passes_on_its_refusal_in_both_languages(tmp_path):
    far_away = replace(ONE_PIXEL.grid, transform=Affine(10, 0, 1e12, 0, -10, 0))
    with (
        pytest.raises(InputError, match="reach too far") as refusal,
        outline_writer(tmp_path / "out.geojson", far_away) as write,
    ):
        write(replace(ONE_PIXEL, grid=far_away))
    assert refusal.value.message.worded(Wording("zh")) != str(refusal.value)


def test_a_second_process_that_fails_is_not_taken_for_a_finished_one(tmp_path):
    path = tmp_path / "no such folder" / "out.geojson"
    with pytest.raises(subprocess.CalledProcessError), outline_writer(path, ONE_PIXEL.grid) as write:
        write(ONE_PIXEL)


def test_a_run_that_fails_ends_its_second_process(tmp_path, capfd):
    given = valley_files(tmp_path)
    given["samples"].write_text("x,y,landslide\n")
    with pytest.raises(InputError):
        whole_run(tmp_path / "out", **given)
    assert capfd.readouterr().err == ""
