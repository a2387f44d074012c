import pytest

from search_support import large_project


@pytest.fixture
def large(tmp_path_factory):
    return large_project(tmp_path_factory)
