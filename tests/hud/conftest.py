import pytest

from beampilot_hud.canvas import Canvas


@pytest.fixture
def words(monkeypatch):
    """Every line of text that is drawn."""
    drawn, draw = [], Canvas.text

    def text(canvas, line, *rest, **named):
        drawn.append(line)
        draw(canvas, line, *rest, **named)

    monkeypatch.setattr(Canvas, "text", text)
    return drawn
