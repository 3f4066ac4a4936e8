import os
import signal
import sys


def main() -> None:
    # As an exception, so that a stage that is told to stop clears away its drafts.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))

    # NumPy's matrices are small here, and its threads would only spin against the model's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    from kasr_cli.cli.app import run

    run(sys.argv[1:])


if __name__ == "__main__":
    main()
