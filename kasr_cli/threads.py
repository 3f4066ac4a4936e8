"""How torch's threads wait for work."""

import os


def let_idle_threads_sleep() -> None:
    """Call it before torch loads, which is when OpenMP reads this.

    By default they spin. On a shared machine, that takes the cores from those that have work.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
