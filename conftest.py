"""Settings shared by the tests, the doctests and the notebooks."""

import os
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import settings

import spectral

# Problem sets are run by nbgrader, in tests/course.
collect_ignore = ["book/course"]
pytest_plugins = ["pytester", "tools.checks.notebook_plugin"]

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_xdist_setupnodes():
    """Give each worker one BLAS thread, or they fight for cores.

    This must precede their start: in a worker, plugins load NumPy before this file is read.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def _doctest_names_and_figures(doctest_namespace):
    doctest_namespace.update(spectral=spectral, np=np, matplotlib=matplotlib)
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data, which licences keep out of the repository."""
    folder = Path(__file__).parent.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not at ../shared/data")
    return folder


@pytest.fixture(scope="session")
def lung(real_data):
    """Embeddings of real lung ultrasound, with their patients, labels and sites."""
    with np.load(real_data / "lung_ultrasound.npz") as archive:
        return dict(archive)
