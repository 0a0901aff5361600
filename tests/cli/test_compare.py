from pathlib import Path

import pandas as pd
import pytest

COMPARE = "compare data.csv --target y --optimizers qpso,random,grid --repeats 2 --evals 6 --out out --json --jobs 1"


@pytest.mark.parametrize("options", ["", "--cv time", "--group batch"])
def test_every_optimizer_gets_its_runs_and_the_tables_agree(kernelopt, frame, real_plots, options):
    frame[:120].assign(batch=frame["id"] % 15).to_csv("data.csv", index=False)
    result = kernelopt(f"{COMPARE} {options}").json
    runs = pd.read_csv("out/runs.csv").groupby("entry")
    assert runs.size().to_dict() == {"qpso": 2, "random": 2, "grid": 2}
    assert runs["evaluations"].max().max() <= 6
    assert result["cv_score"] == pytest.approx(runs["cv_score"].median()[result["best_optimizer"]])
    assert result["test"]["rmse"] < frame["y"].std()
    assert "no significant margin" in Path("out/report.html").read_text(encoding="utf-8")
    kernelopt(COMPARE).assert_refused("--force")


def test_wrong_optimizers_are_refused(kernelopt, frame):
    kernelopt(f"{COMPARE} --optimizers ga").assert_refused("two names")
    kernelopt(f"{COMPARE} --optimizers ga,qspo").assert_refused("'qspo'")
    assert not Path("out").exists()
