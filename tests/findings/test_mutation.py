import pytest

from tests.findings.listing import kinds_found
from tests.findings.mutation import KERNELS, counts, judged
from tests.findings.oracle import faults

# What the sanitizer leaves unsaid beside a finding that explains it.
FOLLOWS_FROM = {
    "race": {"uninitialised read", "loaded and never used", "cores overwrite each other"},
    "access past a tensor": {"uninitialised read"},
}


@pytest.mark.parametrize("timing", ["mskpp", "device"])
@pytest.mark.parametrize("name", KERNELS)
def test_a_correct_kernel_has_no_finding(name, timing):
    assert faults(KERNELS[name]) == set()
    assert kinds_found(KERNELS[name], timing) == set()


@pytest.mark.parametrize("name", KERNELS)
def test_every_faulty_mutant_is_caught_for_the_right_reason_and_no_other_is(name):
    judgements = list(judged(KERNELS[name]))
    for total in counts(judgements).values():
        assert total["caught"] == total["faulty"] > 0
        assert total["false_alarms"] == 0
    for _, expected, found in judgements:
        if found == {"refused"}:  # a load into a smaller destination is an error at once
            assert "access past a tensor" in expected
        else:
            implied = set().union(*(FOLLOWS_FROM.get(kind, ()) for kind in found))
            assert expected - implied <= found <= expected
