from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Overrides
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import read_text


def sweep(
    spec: Annotated[Path, Argument(metavar="SPEC", help="A YAML file of variations.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The folder for the tables and plots.")],
    work: Annotated[
        Path | None, Option(metavar="DIR", help="The recipe's work folder.  [default: the spec's]")
    ] = None,
    runs: Annotated[
        Path | None, Option(metavar="DIR", help="Where runs are kept.  [default: OUT/runs]")
    ] = None,
    seeds: Annotated[
        str | None, Option(metavar="N,...", help="The seeds, in place of the spec's.")
    ] = None,
    overrides: Overrides = None,
    test_noise: Annotated[
        Path | None, Option(metavar="DIR", help="Also test in these recorded noises.")
    ] = None,
    test_rir: Annotated[
        Path | None, Option(metavar="DIR", help="Also test in these measured rooms.")
    ] = None,
    test_snr: Annotated[
        str | None, Option(metavar="DB,...", help="The noises' levels.  [default: 10,20,30]")
    ] = None,
    aligner: Annotated[
        Path | None, Option(metavar="MODEL", help="For hybrid heads.  [default: exp/phone/model]")
    ] = None,
) -> None:
    """Train variations of a config over seeds, into tables and plots. Running it again resumes."""
    from kasr_cli.audio.config import AugmentConfig
    from kasr_cli.sweeps.spec import read_sweep
    from kasr_cli.utils.settings import Key, validate

    planned = read_sweep(spec, overrides or (), seeds, work)
    if test_snr and not test_noise:
        raise UserError("--test-snr sets the level of a noise. Add --test-noise DIR.")
    given = {k: v for k, v in [("noise", test_noise), ("rir", test_rir), ("snr", test_snr)] if v}
    places: dict[Key, str] = {(key,): f"--test-{key} {value}" for key, value in given.items()}
    noise = validate(AugmentConfig, given, places, "") if given else None

    from kasr_cli.sweeps.sweep import MARKDOWN, run_sweep

    run_sweep(planned, out, runs or out / "runs", noise, aligner)
    print(read_text(out / MARKDOWN).partition("\n![]")[0], end="")
