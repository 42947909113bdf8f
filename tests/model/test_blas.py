import pytest

from narsim.model.blas import _numpy_blas, one_blas_thread


def test_the_limit_lasts_until_its_last_holder_leaves():
    blas = _numpy_blas()
    if not blas:
        pytest.skip("this NumPy has no OpenBLAS of its own")
    first, second = one_blas_thread(), one_blas_thread()
    with blas.limit(limits=2):
        first.__enter__()
        with second:
            first.__exit__(None, None, None)  # as when two threads overlap
            assert {one["num_threads"] for one in blas.info()} == {1}
        assert {one["num_threads"] for one in blas.info()} == {2}
