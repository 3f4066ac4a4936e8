import json
import os
import re
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.helpers import ROOT


@pytest.mark.package
def test_an_installed_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    def run(*command):
        environment = os.environ | {"PATH": os.defpath}
        options = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE, "text": True}
        return subprocess.run(command, check=True, **options).stdout

    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    pip = [sys.executable, "-m", "pip"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, ROOT], check=True)
    run(*pip, "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl"))
    # torch and the rest are borrowed: installing them again would take gigabytes.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import kasr_cli; print(kasr_cli.__file__)").startswith(str(packages))

    screen = run(tmp_path / "env/bin/kasr", "demo", "demo")
    report = json.loads((tmp_path / "demo/work/exp/default/score/test.json").read_text())
    assert report["cer"]["rate"] <= 5
    assert re.fullmatch("heard: [가-힣 ]+", screen.splitlines()[-1])

    assert (tmp_path / "demo/work/lang/jamo/lexicon.txt").stat().st_size
    assert len(list(packages.glob("kasr_cli/g2p/students/*/*"))) == 8

    # Side by side on a thread each, which is faster than one after the other on two.
    environment = {"PATH": f"{tmp_path / 'env/bin'}:{os.defpath}", "OMP_NUM_THREADS": "1"}

    def side_by_side(*commands):
        recipes = [
            subprocess.Popen([tmp_path / "demo/run.sh", *x.split()], env=environment)
            for x in commands
        ]
        assert [recipe.wait() for recipe in recipes] == [0] * len(commands)

    side_by_side("--stage=5 --config=conf/attention.yaml", "--stage=4 --config=conf/phone.yaml")
    side_by_side(
        "--stage=5 --config=conf/transducer.yaml --chunk-ms=320",
        "--stage=5 --config=conf/lstmp.yaml",
        "--stage=4 --config=conf/hybrid.yaml",
    )
    for score in (
        "phone/score/test_lm.json",
        "attention/score/test.json",
        "transducer/score/test_320ms.json",
        "lstmp/score/test.json",
        "hybrid/score/test_lm.json",
    ):
        assert json.loads((tmp_path / "demo/work/exp" / score).read_text())["cer"]["rate"] <= 5
    assert (tmp_path / "demo/work/exp/default/score/test.html").stat().st_size
    assert (packages / "kasr_cli/share/recipes/custom/conf/pretrained.yaml").read_text().strip()
