"""Running kasr as a process of its own, which a test can kill."""

import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress

# Its children start with torch loaded, which saves each of them seconds.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["kasr_cli.stages.train", "kasr_cli.stages.augment", "torch._dynamo"]
)


def _main(arguments, log, environment, before):
    import torch

    from kasr_cli.__main__ import main

    os.setpgrp()
    os.environ.update(environment)
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    multiprocessing.set_start_method("fork", force=True)
    torch.set_num_threads(1)
    sys.argv = ["kasr", *arguments]
    if before:
        before()
    main()


def start(arguments, log, before=None, **environment):
    """It leads a process group. `before` runs in it first."""
    arguments = [str(argument) for argument in arguments]
    process = _CONTEXT.Process(target=_main, args=(arguments, log, environment, before))
    process.start()
    return process


def status_of(process):
    process.join(120)
    if process.exitcode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        raise TimeoutError
    return process.exitcode


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def signal_at_write(count, number=signal.SIGKILL):
    """From now on, the command signals itself at its `count`th change to a file, in any process."""
    done, main = multiprocessing.get_context("fork").Value("i", 0, lock=False), os.getpid()

    def watch(event, details):
        is_write = (
            event == "open"
            and details[2] & (os.O_WRONLY | os.O_RDWR)
            and "null" not in str(details[0])
        )
        if is_write or event in ("os.rename", "os.remove", "shutil.rmtree"):
            done.value += 1
            if count <= done.value < 10**6:
                done.value = 10**6
                os.kill(main, number)

    sys.addaudithook(watch)
