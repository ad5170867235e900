import pytest


@pytest.fixture
def few_members(monkeypatch):
    """An ensemble of 7, for what holds member by member."""
    monkeypatch.setattr("downwind_models.oil_spill.ensemble._PAIRS", 3)
