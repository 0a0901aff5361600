import base64
import html
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from kernelopt import load
from kernelopt.tuning.families import FAMILIES

QUICK = "tune data.csv --target y --kernel rbf --evals 8 --out out --json"


def report():
    return Path("out/report.html").read_text(encoding="utf-8")


def run_report_script():
    namespace = {}
    exec(html.unescape(re.findall(r"<pre>(.*?)</pre>", report(), re.DOTALL)[-1]), namespace)
    return namespace["result"]


def test_a_default_run_gives_an_honest_figure_and_a_model_of_all_rows(kernelopt, frame, real_plots):
    result = kernelopt("tune data.csv --target y --json").json
    assert (result["task"], result["n_rows"], result["n_test_rows"]) == ("regression", 320, 64)
    assert result["features"] == ["a", "b", "kind"]
    assert 0.07 < result["test"]["rmse"] < 0.2  # the noise is 0.1
    assert result["baseline"]["rmse"] == pytest.approx(frame["y"].std(), rel=0.15)
    model = load("data-model/model.kopt")
    assert all(len(member.support_) == 320 for member in model[-1].members_.values())
    assert np.abs(model.predict(frame) - frame["y"]).mean() < 0.1
    trials = pd.read_csv("data-model/trials.csv")
    assert len(trials) == result["n_trials"]
    members = {each["name"]: each["weight"] for each in result["best_params"]["members"]}
    assert members == pytest.approx(model[-1].weights_) == dict(trials.set_index("member")["weight"][list(members)])
    assert result["cv_score"] == pytest.approx(trials["mean_test_score"].max(), rel=0.1)
    assert all(name in Path("data-model/report.html").read_text(encoding="utf-8") for name in members)


@pytest.mark.parametrize(
    "options",
    ["", "--cv loo", "--cv time", "--select 3", "--learner svm", "--learner rvm", "--landmarks 40 --search-rows 150"],
)
def test_the_reports_python_lines_repeat_the_figure_and_the_model(kernelopt, frame, options):
    result = kernelopt(f"{QUICK} {options}").json
    again = run_report_script()
    assert again.scores == result["test"]
    np.testing.assert_array_equal(again.model.predict(frame), load("out/model.kopt").predict(frame))
    assert result["test"]["r2"] > 0.8


def test_a_test_file_is_measured_and_takes_no_part_in_the_search(kernelopt, frame):
    frame[:250].to_csv("data.csv", index=False)
    frame[250:].to_csv("test.csv", index=False)
    result = kernelopt(f"{QUICK} --test test.csv").json
    errors = load("out/model.kopt").predict(frame[250:]) - frame["y"][250:]
    assert result["test"]["rmse"] == pytest.approx((errors**2).mean() ** 0.5)
    np.testing.assert_allclose(run_report_script().model.predict(frame[250:]) - frame["y"][250:], errors)
    frame.assign(y=0.5)[250:].to_csv("test.csv", index=False)
    assert kernelopt(f"{QUICK} --test test.csv --force").json["best_params"] == result["best_params"]


@pytest.mark.parametrize("trap", ["selection", "duplicates", "groups"])
def test_noise_scores_at_chance(kernelopt, trap):
    rng = np.random.default_rng(1)
    noise = pd.DataFrame(rng.normal(size=(80, 400 if trap == "selection" else 6))).add_prefix("x")
    noise["y"] = ["a", "b"] * 40
    if trap != "selection":
        noise = noise.loc[noise.index.repeat(3)]
    if trap == "groups":
        noise = noise.assign(x0=noise["x0"] + rng.normal(0, 0.01, 240), batch=noise.index)
    noise.to_csv("data.csv", index=False)
    result = kernelopt(QUICK + {"selection": " --select 10", "groups": " --group batch"}.get(trap, "")).json
    assert result["evaluation"] == "nested"
    assert result["test"]["accuracy"] < 0.65
    assert "not clearly better" in report()


def test_a_shuffled_credit_risk_is_at_chance(kernelopt, data_folder):
    table = pd.read_csv(data_folder / "data" / "german_credit.csv")
    table.assign(y=np.random.default_rng(0).permutation(table.pop("credit_risk"))).to_csv("data.csv", index=False)
    result = kernelopt(QUICK).json
    assert result["test"]["accuracy"] <= result["baseline"]["accuracy"] + 0.02
    assert result["test"]["balanced_accuracy"] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("classes", [True, False])
def test_the_users_text_stays_text_everywhere(kernelopt, frame, real_plots, classes):
    frame = frame.rename(columns={"a": "<b>x</b>", "y": "$a_b$", "id": "\x1b[31m id"})
    if classes:
        frame["$a_b$"] = np.where(frame["$a_b$"] > 101, "=1+1", "<i>$c_d$")
    frame.to_csv("data.csv", index=False)
    tuned = kernelopt("tune data.csv --target $a_b$ --kernel rbf --evals 3 --out out")
    assert tuned.code == 0 and "\x1b[31m id" not in tuned.out + tuned.err
    assert "&lt;b&gt;x&lt;/b&gt;" in report() and "<b>" not in report() and "<i>" not in report()
    images = re.findall(r'(?:src|href)="([^"]*)"', report())
    assert all(image.startswith("data:") for image in images)
    texts = {
        text for each in images[1:] for text in ElementTree.fromstring(base64.b64decode(each.split(",")[1])).itertext()
    }
    assert texts >= ({"=1+1", "<i>$c_d$"} if classes else {"Actual $a_b$"})
    predicted = kernelopt("predict out data.csv").out
    assert not re.search(r"(^|,)=", predicted, re.MULTILINE) and "\x1b" not in predicted
    assert ("'=1+1" in predicted) == classes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--drop z", "no column 'z'"),
        ("--kernel rfb", "Unknown kernel"),
        ("--optimizer gaa", "Unknown optimizer"),
        ("--cv 1", "--cv"),
        ("--select 9", "4 features"),
        ("--test none.csv", "no file"),
        ("--encoding klingon", "--encoding"),
        ("--group kind", "only 2 groups"),
        ("--date id", "--cv time"),
        ("--out data.csv", "is a file"),
    ],
)
def test_a_mistake_gives_one_message_and_leaves_nothing(kernelopt, frame, options, cause):
    kernelopt(f"{QUICK} {options}").assert_refused(cause)
    assert [path.name for path in Path().iterdir()] == ["data.csv"]


def test_cells_are_turned_on_for_many_rows_unless_refused(kernelopt, frame, monkeypatch):
    monkeypatch.setitem(FAMILIES, "lssvm", replace(FAMILIES["lssvm"], exact_up_to=300, cell_size=150))
    ended = kernelopt(QUICK)
    assert "cells of 150" in ended.err and "cells of 150" in report()
    assert len(load("out/model.kopt")[-1].model_.cells) == 5 and ended.json["cell_size"] == 150
    assert kernelopt(f"{QUICK} --landmarks 0 --force").json["cell_size"] is None
    kernelopt(f"{QUICK} --landmarks 9 --cell-size 99 --force").assert_refused("either")


def test_help_imports_nothing_heavy():
    ended = subprocess.run([sys.executable, "-X", "importtime", "-m", "kernelopt", "--help"], capture_output=True)
    assert b"forecast" in ended.stdout
    assert not re.search(rb"\| +(numpy|rich\.console|pandas)$", ended.stderr, re.MULTILINE)


def test_widths_stay_with_their_features_when_all_rows_would_select_others(kernelopt):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 4)), columns=["late", "strong", "weak", "none"])
    table["y"] = 2 * table["strong"] + np.sin(4 * table["strong"]) + 0.8 * table["weak"]
    table.loc[320:, "late"] = 9 * table["y"]  # tells only in the held-out rows
    table.to_csv("data.csv", index=False)
    result = kernelopt("tune data.csv --target y --cv time --select 2 --learner lssvm --evals 50 --out out --json").json
    learner = load("out/model.kopt")[-1]
    assert len(result["best_params"]["kernel__gamma"]) == 2
    assert list(learner.feature_relevance_) == ["strong", "weak"] and len(learner.support_) == 400
