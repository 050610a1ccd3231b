"""`make bench` holds each figure against its limit. The benchmark here is a stand-in."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from support.manual import CHECKOUT


@pytest.mark.parametrize(
    ("figure", "status", "word"),
    [(35, 0, "within"), (np.float64(27), 0, "within"), (np.float64(36), 1, "OVER"), (np.nan, 1, "OVER")],
)
def test_a_figure_is_saved_and_held_against_its_limit(figure, status, word, tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(CHECKOUT / "benchmarks")
    import run

    benchmark = SimpleNamespace(LIMITS={"mib": 35}, measure=lambda: {"mib": figure, "seconds": 700.0})
    monkeypatch.setitem(sys.modules, "fleet_scale", benchmark)
    monkeypatch.setattr(run, "RESULTS", tmp_path / "results.json")
    assert run.run(["fleet_scale"]) == status
    assert f"{word} its limit of 35" in capsys.readouterr().out
    assert json.loads(run.RESULTS.read_text()) == pytest.approx({"mib": figure, "seconds": 700}, nan_ok=True)
