"""Several tabs at once."""

from urllib.parse import urlencode

import pytest
from driver import ONE_TRIAL, control, ready, weights
from playwright.sync_api import expect


@pytest.mark.firefox
def test_two_windows_get_their_own_answers(lab, visit, address):
    first = lab(ONE_TRIAL)
    second = ready(visit(f"{address}#{urlencode(ONE_TRIAL)}"))
    control(first, "design").fill("2 A+")
    control(second, "design").fill("3 B+")
    expect(weights(first)).to_have_text(["A", "US", "0.7500", "1.0000"])
    expect(weights(second)).to_have_text(["B", "US", "0.8750", "1.0000"])
