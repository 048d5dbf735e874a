import joblib
import numpy as np
from distributed import Client
from sklearn.model_selection import cross_val_score

import pdmlib


def test_a_dask_cluster_gives_the_same_answers():
    seeds, tadpoles = pdmlib.datasets.make_seeds(8), pdmlib.datasets.make_tadpoles(60).shapes
    classifier = pdmlib.FitClassifier(pdmlib.Outline()).fit(seeds.images, seeds.labels)

    def answers(n_jobs):
        yield classifier.set_params(n_jobs=n_jobs).predict_proba(seeds.images)
        classifier.set_params(n_jobs=None)
        yield cross_val_score(classifier, seeds.images, seeds.labels, cv=2, n_jobs=n_jobs)
        yield cross_val_score(pdmlib.MLPPDM(2), tadpoles, cv=2, n_jobs=n_jobs)

    alone = list(answers(None))
    cluster = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, joblib.parallel_config(backend="dask"):
        for expected, answer in zip(alone, answers(-1), strict=True):
            np.testing.assert_allclose(answer, expected, atol=1e-6)
        tasks = cluster.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(tasks.values()) >= 3
