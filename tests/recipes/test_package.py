import json
import os
import re
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import distribution

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.helpers import RATE, ROOT, SMOKE, speech, write_media


def dependencies(project):
    return [Requirement(x) for x in tomllib.loads(project.read_text())["project"]["dependencies"]]


def link_with_their_own(requirements, packages, seen):
    """Installing torch again would take gigabytes, so what is declared, and no more, is linked."""
    for requirement in requirements:
        found = distribution(requirement.name)
        for extra in {"", *requirement.extras} - seen.setdefault(found.name, set()):
            seen[found.name].add(extra)
            needs = map(Requirement, found.requires or ())
            own = [x for x in needs if not x.marker or x.marker.evaluate({"extra": extra})]
            link_with_their_own(own, packages, seen)
        for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (packages / top).is_symlink():
                (packages / top).symlink_to(found.locate_file(top))


def test_the_runtime_install_is_a_part_of_the_full_one():
    full = {x.name: set(x.specifier) for x in dependencies(ROOT / "pyproject.toml")}
    for one in dependencies(ROOT / "local/runtime/pyproject.toml"):
        limits = [Version(x.version) for x in one.specifier if x.operator == "<"]
        for bound in full[one.name] - set(one.specifier):
            assert bound.operator == "<"
            assert min(limits) <= Version(bound.version)


@pytest.mark.package
def test_the_runtime_install_is_small_and_runs_exports(kasr, transducer, exported, tmp_path):
    folder, export = tmp_path / "my env", exported(transducer, "--int8")
    make = ["make", "-C", ROOT, "install-runtime", f"VENV={folder}", f"PYTHON={sys.executable}"]
    subprocess.run(make, check=True)

    def run(*command, program="kasr", status=0):
        options = {"cwd": tmp_path, "input": "3시에 KTX", "capture_output": True, "text": True}
        done = subprocess.run([folder / "bin" / program, *command], **options)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    audio, text = write_media(tmp_path / "a.m4a", speech(), RATE, "aac"), SMOKE / "dev/text"
    for command in [
        ["transcribe", export, audio],
        ["stream", export, audio],
        ["transcribe", export, audio, "--written"],
        ["score", text, text, "--html", tmp_path / "a.html"],
        ["normalize", "--read-aloud"],
        ["g2p", "convert"],
        ["info", export],
    ]:
        assert run(*command) == kasr(*command, stdin="3시에 KTX".encode()).out != ""
    assert "rtf" in run("bench", export, audio)
    script = "import sys, kasr_cli.api as k; print(k.load(sys.argv[1]).transcribe('a.m4a').text)"
    assert run("-c", script, export, program="python") == run("transcribe", export, audio)
    assert "train" in run("--help")
    for command in (["demo", "d"], ["transcribe", transducer, audio], ["g2p", "export", "a", "b"]):
        assert "pip install ." in run(*command, status=1)
    assert "No module named 'torch'" in run("-c", "import torch", program="python", status=1)
    assert sum(path.lstat().st_size for path in folder.rglob("*")) <= 300e6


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
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    link_with_their_own(dependencies(ROOT / "pyproject.toml"), packages, {})
    run(*pip, "--python", python, "install", "--no-index", *tmp_path.glob("*.whl"))
    assert not (packages / "pytest").exists()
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
