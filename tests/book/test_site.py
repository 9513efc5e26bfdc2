import re
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

import rtif
from tools.stored import ROOT


@pytest.fixture(scope="module")
def pages(html):
    assert (html / ".nojekyll").exists()
    paths = [*html.glob("book/**/*.html"), *html.glob("notebooks/*.html")]
    return {path: BeautifulSoup(path.read_text("utf-8"), "html.parser") for path in paths}


def test_links_and_images_resolve(pages):
    assert len(pages) > 20
    for path, page in pages.items():
        for tag in page.select("article a[href], article img, script[src]"):
            address = urlsplit(tag.get("href") or tag["src"])
            if address.scheme:
                is_harmless = tag.name == "a" or address.scheme == "data"
                assert is_harmless, f"{path.name} loads {address.geturl()} from the network"
                continue
            target = (path.parent / unquote(address.path)).resolve() if address.path else path
            assert target.exists(), f"{path.name} points to {address.geturl()}"
            if address.fragment and target in pages:
                assert pages[target].find(id=address.fragment), f"{path.name}: {address.geturl()}"


def test_no_markup_is_left_unrendered(pages):
    for path, page in pages.items():
        for paragraph in page.select("article p"):
            assert not re.search(r"\{(ref|eq|cite|func|class)|\$\$|```", paragraph.text), path.name


def test_solutions_are_collapsed(pages):
    solutions = [tag for page in pages.values() for tag in page.select(".solution")]
    assert len(solutions) >= 60
    assert all("dropdown" in tag["class"] for tag in solutions)


def test_every_public_name_is_documented(pages):
    anchors = {tag["id"] for page in pages.values() for tag in page.select("dt[id]")}
    assert {f"rtif.{name}" for name in rtif.__all__ if callable(getattr(rtif, name))} <= anchors


@pytest.mark.parametrize("name", ["README.md", "book/index.md"])
def test_the_opening_example_runs(name):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / name).read_text("utf-8"), re.DOTALL)
    exec(code, names := {})
    assert 0.05 < names["ten_year_risk"].mean() < 0.2


def test_the_model_in_the_contributors_guide_works(cohort):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.DOTALL)
    exec(code, names := {})
    assert rtif.nested_cv(names["MidpointForest"](10), *cohort, outer_folds=2).mean > 0.6


def test_the_citation_names_this_version():
    assert f"version: {rtif.__version__}\n" in (ROOT / "CITATION.cff").read_text()
