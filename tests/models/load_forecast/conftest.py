import pytest


@pytest.fixture
def undrawn(monkeypatch):
    """Pictures are laid out but not rendered, which is most of a small run's time."""
    monkeypatch.setattr("downwind_models.pictures.png", lambda figure: b"")
