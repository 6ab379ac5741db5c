"""The judgements of the array benchmark and of the instruction counts, and the chart."""

import json
import runpy
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support import ROOT

SCRIPT = ROOT / "bench" / "instructions.py"
instructions = runpy.run_path(str(SCRIPT))
with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(ROOT / "bench")
    chart = runpy.run_path(str(ROOT / "bench" / "chart.py"))
    arrays = runpy.run_path(str(ROOT / "bench" / "arrays.py"))


@pytest.mark.parametrize(
    ("counted", "passes", "said"),
    [
        ({"a": 1000, "b": 200}, True, "+0.0%"),
        ({"a": 1049, "b": 200}, True, "+4.9%"),
        ({"a": 1051, "b": 200}, False, "SLOWER"),
        ({"a": 500, "b": 211}, False, "SLOWER"),
        ({"a": 900, "b": 200}, True, "update the baseline"),
        ({"a": 1000}, False, "NOT COUNTED"),
        ({"a": 1000, "b": 0}, False, "NOT COUNTED"),
        ({"a": 1000, "b": 200, "c": 5}, False, "NOT IN THE BASELINE"),
    ],
)
def test_counts_are_compared_case_by_case(capsys, counted, passes, said):
    assert instructions["compare"]({"a": 1000, "b": 200}, counted) == passes
    assert said in capsys.readouterr().out


def test_another_compiler_is_skipped_and_named(tmp_path):
    program = tmp_path / "program"
    program.write_text("#!/bin/sh\nprintf 'compiler\\tother 1.0\\n'\n")
    program.chmod(0o755)
    done = subprocess.run(
        [sys.executable, SCRIPT, "--program", program], capture_output=True, text=True, check=True
    )
    assert done.stdout.startswith("Skipped")
    assert "the compiler is other 1.0" in done.stdout


def test_the_baseline_has_every_case_and_matches_its_own_setting():
    baseline = json.loads((ROOT / "bench" / "instructions.json").read_text())
    assert set(baseline["instructions"]) == set(instructions["CASES"])
    setting = baseline["setting"]
    assert instructions["differences"](setting, setting) == []
    assert len(instructions["differences"](setting, setting | {"architecture": "other"})) == 1


def test_targets_name_the_lowest_family_and_case():
    peer = {"decode[1]": 80.0, "decode[2]": 5.0, "mul_i64": 16.0}
    rows = arrays["rows_of"](peer, {"decode[1]": 10.0, "decode[2]": 10.0, "mul_i64": 1.0})
    assert arrays["targets"](rows) == [
        ("mean of 3 cases", 3.0, pytest.approx(4)),
        ("lowest family: decode", 1.5, pytest.approx(2)),
        ("lowest case: decode[2]", 0.95, 0.5),
    ]
    assert not arrays["report"]("avx2", rows)
    assert arrays["report"]("avx2", [rows[0], rows[2]])


def test_a_case_that_one_side_lacks_is_refused():
    with pytest.raises(SystemExit, match="mul_i64"):
        arrays["rows_of"]({"decode": 1.0, "mul_i64": 1.0}, {"decode": 1.0})


def test_a_case_at_the_floor_counts_everywhere_but_in_its_family():
    peer = {"mask_rule_build": 9.0, "mask_rule_compute": 1.0}
    rows = arrays["rows_of"](peer, dict.fromkeys(peer, 1.0))
    assert [found for _, _, found in arrays["targets"](rows)] == pytest.approx([3, 9, 1])


PAGE = """
## Reading

| Group | Work | Parquet | Vortex | Eddy | Ratio |
|---|---|--:|--:|--:|--:|
| scan | a | | 1,600 | 100 | 16 |
| scan | b | 9 | 1 | 4 | 0.25 |
| compact | a | 9 | 5 | 1 | 5 |

| Table | Work | Parquet | Vortex | Eddy |
|---|---|--:|--:|--:|
| sizes | a | 1 | 2 | 3 |
"""


def test_the_chart_shows_each_row_and_the_mean():
    ratios = chart["read_ratios"](PAGE)
    assert ratios == {"Reading": {"scan": [16, 0.25]}}
    drawing = ElementTree.fromstring(chart["Chart"](ratios).svg())
    labels = {each.text: each.get("x") for each in drawing.findall("{*}text")}
    dots = [dot.get("cx") for dot in drawing.findall("{*}circle")]
    assert dots == [
        labels["16×"],
        labels["0.25×"],
    ]
    assert "2.0×" in labels
