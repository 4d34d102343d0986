"""Browsers, in which any console message, error or network request fails a test."""

import shutil

import pytest

from tests.transforms.report.tabs import chromium_tab, firefox_tab


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"there is no {names[0]} on PATH")


@pytest.fixture(scope="module")
def _chromium():
    pytest.importorskip("playwright", reason="Playwright is not installed")
    with chromium_tab(program("chromium", "chromium-browser")) as tab:
        yield tab


@pytest.fixture(scope="module")
def _firefox(tmp_path_factory):
    pytest.importorskip("websockets", reason="websockets is not installed")
    with firefox_tab(program("firefox-esr", "firefox"), tmp_path_factory.mktemp("firefox")) as tab:
        yield tab


def without_faults(tab):
    tab.faults.clear()
    yield tab
    assert not tab.faults


@pytest.fixture
def chromium(_chromium):
    yield from without_faults(_chromium)


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    yield from without_faults(request.getfixturevalue(f"_{request.param}"))
