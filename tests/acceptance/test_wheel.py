import sys
import sysconfig
import venv

from tests.support.command import run_program
from tests.support.paths import CASES, ROOT


async def test_the_wheel_runs_its_cases_outside_the_checkout(tmp_path):
    pip = (sys.executable, "-m", "pip")
    built = await run_program(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
    assert built.status == 0, built.err
    venv.create("env")
    await run_program(*pip, "--python", "env/bin/python", "install", "--no-deps", *tmp_path.glob("dist/*.whl"))
    # Lends it our dependencies. A folder added this way has its own .pth files, and so the checkout, ignored.
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    (tmp_path / "empty").mkdir()

    listed = await run_program(tmp_path / "env/bin/alertbed", "list", "--json", cwd="empty")
    finished = await run_program(tmp_path / "env/bin/alertbed", "run", "--tag", "easy", "--json", cwd="empty")

    assert all(case["path"].startswith(str(packages)) for case in listed.json)
    assert len(listed.json) == len(list(CASES.iterdir()))
    assert finished.status == 0
    assert finished.json["counts"]["passed"] > 5
    for data in ("alertbed_cluster/monitoring/config/rules.yaml", "alertbed_grader/judges/conclusions/tuning.yaml"):
        assert (packages / data).exists()
