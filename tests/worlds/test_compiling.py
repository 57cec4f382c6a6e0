import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from saved_files import FOLDER, answers, load
from sensorimotor_gym.compiling import Direct, kernel
from sensorimotor_gym.compiling.backend import is_tested
from support import ROOT, python

CALLER = """
from sensorimotor_gym.callee import answer
from sensorimotor_gym.compiling import kernel

@kernel
def ask():
    return answer()

@kernel
def twice(x):
    return 2 * x
"""
CALLEE = "from sensorimotor_gym.compiling import inline\n@inline\ndef answer():\n    return {}\n"
PRELUDE = """
import numba.core.event
compiles = numba.core.event.RecordingListener()
numba.core.event.register("numba:compile", compiles)
"""
SCRIPT = "from sensorimotor_gym.caller import ask; print(ask(), int(not compiles.buffer))"
UNTESTED = "import numba; numba.__version__ = '0.999.0'\n"


@pytest.fixture(params=["", UNTESTED], ids=["installed", "untested"])
def run(request, tmp_path):
    """Runs a script beside a copy of the package, with a known or an unknown version of Numba."""

    def run(script, **environment):
        environment = {"NUMBA_CACHE_DIR": None} | environment
        return python("-c", request.param + PRELUDE + script, cwd=tmp_path, **environment).stdout

    return run


def package_in(folder):
    package = folder / "sensorimotor_gym"
    shutil.copytree(ROOT / "sensorimotor_gym", package, ignore=lambda *_: ["__pycache__"])
    (package / "caller.py").write_text(CALLER)
    (package / "callee.py").write_text(CALLEE.format(1))
    return package


def test_the_cache_is_used_until_a_callee_in_another_file_changes(run, tmp_path):
    package = package_in(tmp_path)
    assert [run(SCRIPT) for _ in range(2)] == ["1 0\n", "1 1\n"]
    (package / "callee.py").write_text(CALLEE.format(22))
    assert run(SCRIPT) == "22 0\n"
    assert len(list(package.glob("__pycache__/ask-*"))) == 1


def test_old_code_is_not_cached_as_new_when_an_upgrade_comes_under_a_running_process(run, tmp_path):
    package = package_in(tmp_path)
    upgrade = f"open({str(package / 'callee.py')!r}, 'w').write({CALLEE.format(22)!r})"
    assert run(SCRIPT.replace(";", f"; {upgrade};")) == "1 0\n"
    assert run(SCRIPT) == "22 0\n"


def test_workers_that_fill_an_empty_cache_side_by_side_get_their_own_types(run, tmp_path):
    package_in(tmp_path)
    script = "from sensorimotor_gym.caller import twice; print(twice({}))"
    for _ in ("empty", "warm"):
        with ThreadPoolExecutor(4) as pool:
            runs = pool.map(lambda x: run(script.format(x)), [1, 1.25] * 2)
        assert list(runs) == ["2\n", "2.5\n"] * 2


def test_kernels_run_with_no_folder_to_cache_in(run, tmp_path):
    (package_in(tmp_path) / "__pycache__").write_text(
        "a file, so that not even root can write here"
    )
    nowhere = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "NUMBA_CACHE_DIR": None}
    assert run(SCRIPT, **nowhere) == "1 0\n"


def test_a_damaged_cache_is_compiled_again(run, tmp_path):
    package = package_in(tmp_path)
    run(SCRIPT)
    (path,) = package.glob("__pycache__/ask-*")
    whole = path.read_bytes()
    for content in (b"", whole[: len(whole) // 2], whole[:900] + bytes(900) + whole[1800:]):
        path.write_bytes(content)
        assert run(SCRIPT) == "1 0\n"
    assert run(SCRIPT) == "1 1\n"


def test_only_tested_releases_get_the_internals():
    versions = ["0.68.1", "0.68.7", "0.67.0", "0.69.0", "0.68.0rc1", "1.68.0"]
    assert list(map(is_tested, versions)) == [True, True, False, False, False, False]


def test_an_untested_numba_gives_the_same_answers_with_no_internals(tmp_path):
    for name in ("TMGWR", "CBIM", "MapAgent"):
        np.savez(tmp_path / name, **answers(name, load(name, FOLDER / f"{name}-1.npz")))
    script = """
import sys
from saved_files import *
for name in ("TMGWR", "CBIM", "MapAgent"):
    found = answers(name, load(name, FOLDER / f"{name}-1.npz"))
    for question, answer in np.load(f"{sys.argv[1]}/{name}.npz").items():
        np.testing.assert_allclose(found[question], answer, atol=1e-9)
print([name for name in sys.modules if name.endswith(("compiling.internals", "compiling.public"))])
"""
    done = python("-c", UNTESTED + script, str(tmp_path), cwd=FOLDER.parent)
    assert done.stdout == "['sensorimotor_gym.compiling.public']\n"


def test_a_direct_call_notices_arrays_of_another_kind():
    @kernel
    def add_up(values, total):
        for value in values:
            total[0] += value

    direct, total, frozen = Direct(add_up), np.zeros(1), np.zeros(1)
    for values in (np.ones(4), np.ones(4, np.uint8), np.tile([1.0, 9], 4)[::2]):
        direct.call(values, total)
    assert total[0] == 12
    frozen.flags.writeable = False
    with pytest.raises(Exception, match="readonly"):
        direct.call(values, frozen)
