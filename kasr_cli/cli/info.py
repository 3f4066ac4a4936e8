from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kasr_cli.cli.options import Json, Overrides, plain, print_facts
from kasr_cli.manifests.manifest import is_manifest, read_manifest
from kasr_cli.utils.errors import UserError, require_full_install

Facts = dict[str, Any]


def info(
    path: Annotated[
        Path, Argument(metavar="PATH", help="A manifest, a config, a model or an export.")
    ],
    as_json: Json = False,
    lang: Annotated[
        Path | None,
        Option("--lang", metavar="LANG", help="config: count parameters with these units."),
    ] = None,
    overrides: Overrides = None,
    work: Annotated[
        Path | None, Option(metavar="DIR", help="config: add its paths in this recipe work folder.")
    ] = None,
    get: Annotated[
        list[str] | None, Option(metavar="KEY", help="Print only this value. Repeatable.")
    ] = None,
) -> None:
    """Describe a manifest, a config, a model or an export."""
    from kasr_cli.g2p.description import DESCRIPTION as G2P_DESCRIPTION
    from kasr_cli.utils.settings import flatten

    if not path.exists():
        raise UserError(f"{path} is missing. Name a manifest, a config or a model folder.")
    if path.suffix.lower() in (".yaml", ".yml"):
        facts = _config_facts(path, overrides or (), lang, work, get or ())
    elif lang or overrides or work:
        raise UserError("--lang, --work and --set are for a config.")
    elif (path / G2P_DESCRIPTION).exists():
        facts = _g2p_facts(path)
    elif path.is_dir():
        facts = _model_facts(path)
    elif is_manifest(path):
        facts = _manifest_facts(path)
    else:
        raise UserError(f"{path} is no manifest (.jsonl.gz), config (.yaml) or model folder.")

    if not get:
        print_facts(facts, as_json)
        return
    flat = flatten(facts)
    if unknown := [key for key in get if key not in flat]:
        raise UserError(f"{path} has no {unknown[0]}. Without --get, every key is shown.")
    print(*(plain(flat[key]) for key in get), sep="\n")


def _manifest_facts(path: Path) -> Facts:
    rows = read_manifest(path, text_only=True)
    durations = [row.duration for row in rows]
    return {
        "kind": "manifest",
        "cuts": len(rows),
        "speakers": len({row.speaker for row in rows} - {None}),
        "hours": round(sum(durations) / 3600, 4),
        "shortest_seconds": round(min(durations), 2),
        "longest_seconds": round(max(durations), 2),
        "features": ", ".join(sorted({row.features or "none" for row in rows})),
    }


def _config_facts(
    path: Path, overrides: Sequence[str], lang: Path | None, work: Path | None, asked: Sequence[str]
) -> Facts:
    from kasr_cli.g2p_training.config import G2pConfig
    from kasr_cli.lang.folder import load_units
    from kasr_cli.stages.layout import WorkFolder
    from kasr_cli.training.config import Config
    from kasr_cli.utils.settings import load_settings, read_yaml

    sections = {*read_yaml(path)[0], *(key.partition(".")[0] for key in asked)}
    if sections & (G2pConfig.model_fields.keys() - Config.model_fields.keys()):
        g2p_config = load_settings(G2pConfig, path, overrides)
        return {"kind": "g2p config"} | g2p_config.model_dump(mode="json")
    config = load_settings(Config, path, overrides)
    size = len(load_units(lang)) if lang else config.recipe.default_unit_count
    facts: Facts = {"kind": "config"}
    # Counting loads torch, which recipes that only ask for a key can do without.
    if not asked or "parameters" in asked:
        require_full_install("Counting parameters")

        from kasr_cli.models.model import SpeechModel

        facts["parameters"] = SpeechModel(config.model, config.features, size).parameter_count
    return (
        facts
        | {"unit_count": size, "unit_count_assumed": not lang}
        | config.model_dump(mode="json")
        | ({"work": WorkFolder(work, config).relative_paths()} if work else {})
    )


def _g2p_facts(folder: Path) -> Facts:
    from kasr_cli.g2p.description import is_export, read_description

    description = read_description(folder)
    return {
        "kind": "g2p export" if is_export(folder) else "g2p model",
        "parameters": description.trained.parameters,
        "target": description.symbols.target.value,
        "letters": len(description.symbols.letters),
        "phones": len(description.symbols.phones),
        **description.model_dump(mode="json", exclude={"symbols": True, "trained": {"parameters"}}),
    }


def _model_facts(folder: Path) -> Facts:
    from kasr_cli.export.plan import exportable_head
    from kasr_cli.lang.folder import load_units
    from kasr_cli.models.description import read_description
    from kasr_cli.runtime.export_folder import is_export, read_export_description
    from kasr_cli.runtime.export_search import read_search

    if is_export(folder):
        facts, units = read_export_description(folder).model_dump(mode="json"), load_units(folder)
        if search := read_search(folder):
            facts["search"] = search.model_dump(exclude={"format"})
        return {"kind": "export", "units": units.kind.value, "unit_count": len(units), **facts}
    description = read_description(folder)
    require_full_install(f"The torch model {folder}")

    from kasr_cli.models.folder import load_model

    model, units = load_model(folder)
    return {
        "kind": "model",
        "parameters": model.parameter_count,
        "units": units.kind.value,
        "unit_count": len(units),
        "exportable_head": exportable_head(description),
        **description.model_dump(mode="json"),
    }
