"""`kasr train --gpus N`: the same command under torchrun, on this machine."""

import logging
import os
from collections.abc import Sequence

from torch.distributed import run
from torch.distributed.elastic.multiprocessing.api import SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

from kasr_cli.utils.errors import UserError
from kasr_cli.utils.parallel import usable_cores


def launch(processes: int, command: Sequence[str]) -> None:
    if "WORLD_SIZE" in os.environ:
        raise UserError("torchrun has started the processes already. Leave --gpus out.")
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, usable_cores() // processes)))
    # The processes tell what went wrong. torchrun would bury that under its own report.
    logging.getLogger("torch.distributed").setLevel(logging.CRITICAL)
    logging.getLogger("torch.distributed.elastic.multiprocessing.api").disabled = True
    logging.getLogger("torch.distributed.elastic.agent.server.api").disabled = True
    options = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={processes}"]
    try:
        run.run(run.parse_args([*options, "--module", "--", "kasr_cli", *command]))
    except SignalException as stop:
        raise SystemExit(128 + stop.sigval) from None
    except ChildFailedError as error:
        _, failure = error.get_first_failure()
        if failure.exitcode < 0:
            raise UserError(
                f"A training process was killed by {failure.signal_name()}. Run again to resume."
            ) from None
        raise SystemExit(failure.exitcode) from None
