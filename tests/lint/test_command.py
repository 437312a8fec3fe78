import shutil

import pytest

from tests.support.command import alertbed


async def test_the_bundled_cases_pass():
    linted = await alertbed("lint", "--json")
    assert [finding for case in linted.json for finding in case["findings"] if not finding["waived"]] == []
    assert (linted.status, [case["case"] for case in linted.json if case["notes"]]) == (0, [])


async def test_a_finding_says_where_and_how_to_mend_it(planted, case_copy):
    case_copy("unreadable", "ground_truth: [")
    planted.add("Deployment", "oom-demo")
    planted.add("Service", "oom-demo")
    planted.save()

    linted = await alertbed("lint", "cases")

    assert linted.status == 1
    assert "failed cart-memory-limit [names] 'oom' gives away the cause out_of_memory" in linted.out
    assert "/shop/oom-demo metadata.name (and 1 more)" in linted.out
    assert "record the case again" in linted.out
    assert "failed unreadable [load]" in linted.out
    assert "0 of 2 cases passed lint" in linted.out


async def test_a_waived_finding_is_shown_and_does_not_fail(planted):
    planted.add("Deployment", "oom-demo")
    planted.case["lint_ignore"] = ["names"]
    planted.save()

    linted = await alertbed("lint", "cases")

    assert (linted.status, linted.out.split()[:3]) == (0, ["waived", "cart-memory-limit", "[names]"])


def test_a_misspelled_waiver_waives_nothing(planted):
    planted.add("Deployment", "oom-demo")
    planted.case["lint_ignore"] = ["name"]

    waiver, leak = planted.findings()

    assert (waiver.place, waiver.fix, leak.waived) == ("lint_ignore[0]", "Did you mean 'names'?", False)


def test_a_case_that_is_not_recorded_yet_says_so(planted):
    planted.save()
    shutil.rmtree(planted.folder / "snapshot")
    linted = planted.lint()
    assert (linted.passed, len(linted.notes)) == (True, 1)


@pytest.mark.parametrize("name", ["manifest.yaml", "test_case.yaml"])
async def test_a_file_whose_aliases_stand_for_billions_of_values_is_refused(case_copy, name):
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    (case_copy() / name).write_text("\n".join(["l0: &l0 x", *levels]))
    finished = await alertbed("lint", "cases")
    assert finished.status == 1
    assert finished.out.count(f"aliases repeat more than 100,000 values\n  in cases/my-case/{name}:1") == 1
