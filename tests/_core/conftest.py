import pytest

from hdlss import BayesianBlockClassifier, BlockLDA, CorExClassifier, HDLSSClassifier


@pytest.fixture(
    params=[HDLSSClassifier, CorExClassifier, BlockLDA, BayesianBlockClassifier]
)
def make(request):
    return request.param
