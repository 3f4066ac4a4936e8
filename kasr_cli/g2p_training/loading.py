"""Opening G2P models of either kind. For exports alone, torch is not loaded."""

from collections.abc import Sequence
from pathlib import Path

from kasr_cli.g2p.converter import Converter, Network, ensemble
from kasr_cli.g2p.description import is_export, shared_symbols
from kasr_cli.g2p.exported import exported_network
from kasr_cli.utils.errors import require_full_install


def load_g2p(folders: Sequence[Path]) -> Converter:
    """One model, or the ensemble of several."""
    symbols = shared_symbols(folders)
    return Converter(ensemble(list(map(_network, folders))), symbols)


def _network(folder: Path) -> Network:
    if is_export(folder):
        return exported_network(folder)
    require_full_install(f"The torch model {folder}")

    from kasr_cli.g2p_training.folder import as_network, load_model
    from kasr_cli.models.device import choose_device

    return as_network(load_model(folder).to(choose_device()))
