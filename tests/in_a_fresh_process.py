"""What `test_notebooks` runs in each process that it forks."""

from joblib.externals.loky import reusable_executor
from nbdev import test


def passes(notebook):
    try:
        return test.test_nb(notebook)[0]
    finally:  # or this process could not end until joblib's idle workers did, five minutes later
        if reusable_executor._executor:
            reusable_executor._executor.shutdown(kill_workers=True)
