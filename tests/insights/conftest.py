import pytest

from tests.insights.library import Library


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path)
