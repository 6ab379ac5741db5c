"""Runs the cases of ray_cases.py, and so the examples of docs/ray.md, on a head and a worker.

Ray probes outside addresses, so they run in a network namespace that has only loopback. That takes
a process of its own, in which all of the chosen cases share one cluster.
"""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import ray_sandbox

CASES = Path(__file__).with_name("ray_cases.py")
NAMES = re.findall(r"^def test_(\w+)", CASES.read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def outcomes(request, tmp_path_factory):
    if problem := ray_sandbox.why_impossible():
        pytest.skip(f"Ray is not started, since no network namespace can be made: {problem}")
    ours = [item for item in request.session.items if item.module is request.module]
    chosen = [f"{CASES}::test_{item.callspec.params['name']}" for item in ours]
    folder = tmp_path_factory.mktemp("ray")
    report = folder / "report.xml"
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", f"--junit-xml={report}"]
    with open(folder / "log.txt", "w+") as log:
        ray_sandbox.run([*command, f"--basetemp={folder / 'cases'}", *chosen], output=log)
        log.seek(0)
        assert report.exists(), log.read()
    return {case.get("name"): case for case in ElementTree.parse(report).iter("testcase")}


@pytest.mark.parametrize("name", NAMES)
def test_on_a_cluster(outcomes, name):
    for problem in outcomes[f"test_{name}"]:
        if problem.tag in ("failure", "error", "skipped"):
            pytest.fail(problem.text, pytrace=False)
