"""With --no-skips, as CI runs them, a test that skips for want of data, models or a program fails instead."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
NO_DATA = "the research data is not at ../shared/data"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail each test that skips and should have run")


def _fail_if_skipped(report, config):
    if report.skipped and config.getoption("--no-skips"):
        reason = str(report.longrepr[2])
        # A checkout with no ../shared beside it was never meant to have the data.
        if "root can" not in reason and (NO_DATA not in reason or SHARED.exists()):
            report.outcome, report.longrepr = "failed", f"This test must not skip here. {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _fail_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _fail_if_skipped((yield), collector.config)
