import pytest

from tools import site
from tools.stored import ROOT


@pytest.fixture(scope="session")
def html(tmp_path_factory):
    """The folder of a strict build, which fails on any warning."""
    return site.build(ROOT, tmp_path_factory.mktemp("site"))
