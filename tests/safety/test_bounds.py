from pathlib import Path

from support import python


def test_no_call_and_no_file_makes_a_kernel_leave_its_arrays():
    done = python("-m", "pytest", "-q", Path(__file__).parent, check=False, NUMBA_BOUNDSCHECK="1")
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
