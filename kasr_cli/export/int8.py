"""Quantising an export's graphs, with the most sensitive layers in float if it must be."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from kasr_cli.export.conversion import quantizable_layers, quantize
from kasr_cli.utils.console import log, progress

Layer = tuple[Path, str]


def quantize_graphs(
    graphs: Sequence[Path], is_accurate: Callable[[], bool], error: Callable[[], float]
) -> None:
    """Both functions judge the files as they then are. `error` is quick, and ranks the layers."""
    floats = {path: path.read_bytes() for path in graphs}

    def write(in_float: Collection[Layer]) -> None:
        for path, graph in floats.items():
            path.write_bytes(graph)
            quantize(path, (name for own, name in in_float if own == path))

    write(())
    if is_accurate():
        return
    layers = [(path, name) for path in graphs for name in quantizable_layers(floats[path])]
    errors = {}
    with progress("Finding the layers that int8 harms", len(layers)) as advance:
        for layer in layers:
            write(set(layers) - {layer})
            errors[layer] = error()
            advance(1)
    layers.sort(key=errors.__getitem__, reverse=True)
    count = 1
    write(layers[:count])
    while count < len(layers) and not is_accurate():
        write(layers[: (count := min(2 * count, len(layers)))])
    log.info("%d of %d layers stay in float.", count, len(layers))
