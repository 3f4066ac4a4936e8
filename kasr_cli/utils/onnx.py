"""Opening an ONNX graph to run on the CPU."""

from pathlib import Path

import onnxruntime

from kasr_cli.utils.errors import UserError

# Its kernel is several times slower than the two that it replaces.
SLOWER_FUSIONS = ["SkipLayerNormFusion"]


def open_graph(path: Path, threads: int, made_by: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # A thread that spins while it waits holds up the others on a busy machine.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    if not path.is_file():
        raise UserError(f"{path} is missing. Make the folder again with {made_by}.")
    try:
        return onnxruntime.InferenceSession(
            path, options, ["CPUExecutionProvider"], disabled_optimizers=SLOWER_FUSIONS
        )
    except Exception as error:  # onnxruntime's errors have no base class of their own.
        raise UserError(
            f"{path} does not load. Make the folder again with {made_by} --overwrite. {error}"
        ) from None
