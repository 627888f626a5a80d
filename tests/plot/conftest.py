import pytest
from matplotlib.figure import Figure


@pytest.fixture
def ax():
    """Axes that need no display, and that must render once the test has drawn."""
    figure = Figure()
    yield figure.subplots()
    figure.draw_without_rendering()
