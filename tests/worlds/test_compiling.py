import os
import shutil
from concurrent.futures import ThreadPoolExecutor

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
SCRIPT = "from sensorimotor_gym.caller import ask; print(ask(), sum(ask.stats.cache_hits.values()))"


def package_in(folder):
    package = folder / "sensorimotor_gym"
    shutil.copytree(ROOT / "sensorimotor_gym", package, ignore=lambda *_: ["__pycache__"])
    (package / "caller.py").write_text(CALLER)
    (package / "callee.py").write_text(CALLEE.format(1))
    return package


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    package = package_in(tmp_path)
    assert [python("-c", SCRIPT, cwd=tmp_path).stdout for _ in range(2)] == ["1 0\n", "1 1\n"]
    (package / "callee.py").write_text(CALLEE.format(22))
    assert python("-c", SCRIPT, cwd=tmp_path).stdout == "22 0\n"
    assert len(list(package.glob("__pycache__/ask-*"))) == 1


def test_old_code_is_not_cached_as_new_when_an_upgrade_comes_under_a_running_process(tmp_path):
    package = package_in(tmp_path)
    upgrade = f"open({str(package / 'callee.py')!r}, 'w').write({CALLEE.format(22)!r})"
    assert python("-c", SCRIPT.replace(";", f"; {upgrade};"), cwd=tmp_path).stdout == "1 0\n"
    assert python("-c", SCRIPT, cwd=tmp_path).stdout == "22 0\n"


def test_workers_that_fill_an_empty_cache_side_by_side_get_their_own_types(tmp_path):
    package_in(tmp_path)
    script = "from sensorimotor_gym.caller import twice; print(twice({}))"
    for _ in ("empty", "warm"):
        with ThreadPoolExecutor(4) as pool:
            runs = pool.map(lambda x: python("-c", script.format(x), cwd=tmp_path), [1, 1.25] * 2)
        assert [run.stdout for run in runs] == ["2\n", "2.5\n"] * 2


def test_kernels_run_with_no_folder_to_cache_in(tmp_path):
    (package_in(tmp_path) / "__pycache__").write_text(
        "a file, so that not even root can write here"
    )
    nowhere = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "NUMBA_CACHE_DIR": None}
    assert python("-c", SCRIPT, cwd=tmp_path, **nowhere).stdout == "1 0\n"
