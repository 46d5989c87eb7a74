import pytest

from stream_dedup import _native


@pytest.fixture(params=["avx2", "portable"], autouse=True)
def instruction_set(request):
    """Runs each test of a module that imports it both ways. Without AVX2 both are portable."""
    _native.allow_avx2(request.param == "avx2")
    yield
    _native.allow_avx2(True)


def each_instruction_set():
    """For a loop that runs its body both ways, and leaves AVX2 allowed."""
    for allows_avx2 in False, True:
        _native.allow_avx2(allows_avx2)
        yield
