import os
import signal

import joblib
import numpy as np
import pytest
from sklearn import datasets
from sklearn.model_selection import cross_val_score

from kernelopt import SVR, KernelSearchCV

distributed = pytest.importorskip("dask.distributed")
X, Y = datasets.make_friedman1(120, 5, noise=0.5, random_state=0)


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        yield client


def trials(**settings):
    results = KernelSearchCV(SVR(), max_evals=30, random_state=0, **settings).fit(X, Y).cv_results_
    return results["params"], results["mean_test_score"].tolist()


def n_tasks(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_client_an_address_and_joblibs_backend_give_the_local_trials(client):
    local = trials()
    for settings in ({"client": client}, {"client": client.scheduler.address}, {}):
        before = n_tasks(client)
        with joblib.parallel_config("threading" if settings else "dask"):
            assert trials(**settings) == local
        assert n_tasks(client) >= before + 25
    assert len(cross_val_score(KernelSearchCV(SVR(), max_evals=2, client=client), X, Y, cv=2, error_score="raise")) == 2


def test_a_race_on_a_cluster_stops_the_same_candidates(client):
    np.testing.assert_equal(trials(optimizer="ga", race=True, client=client), trials(optimizer="ga", race=True))


def test_a_worker_killed_half_way_changes_nothing(client):
    victim = next(iter(client.run(os.getpid).values()))

    def kill(so_far):
        if len(so_far) == 15:
            os.kill(victim, signal.SIGKILL)

    assert trials(optimizer="random", client=client, callbacks=[kill]) == trials(optimizer="random")
    assert victim not in client.run(os.getpid, on_error="ignore").values()
