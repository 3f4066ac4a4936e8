import atexit
import gc
import io
import os
import sys

from kasr_cli.utils.process import exit_on_stop_signals, let_idle_threads_sleep


def main() -> None:
    exit_on_stop_signals()
    let_idle_threads_sleep()

    # Like every file that kasr writes, redirected output is UTF-8 in any locale.
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    # NumPy's matrices are small here, and its threads would only spin against the model's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A short command is mostly imports. These spare it a search of every installed package for
    # plugins, and collections that find nothing: while it loads, and again as it exits.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

    from kasr_cli.cli.app import run

    run(sys.argv[1:])


if __name__ == "__main__":
    main()
