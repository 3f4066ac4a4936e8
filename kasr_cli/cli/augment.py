from pathlib import Path
from typing import Annotated

from typer import Option

from kasr_cli.cli.options import Cuts, Jobs, MaxSkipped, OutCuts, Overwrite
from kasr_cli.corpora.utterance import DEFAULT_MAX_SKIPPED
from kasr_cli.utils.errors import UserError


def augment(
    cuts: Cuts,
    out: OutCuts,
    white: Annotated[bool, Option("--white", help="Add white noise.")] = False,
    noise: Annotated[Path | None, Option(metavar="DIR", help="Add recorded noise.")] = None,
    snr: Annotated[
        str | None, Option(metavar="DB,...", help="SNRs to draw from.  [default: 10,20,30]")
    ] = None,
    rir: Annotated[
        str | None,
        Option(metavar="DIR|simulated", help="Reverberate in measured or simulated rooms."),
    ] = None,
    speed: Annotated[
        str | None,
        Option(metavar="FACTOR,...", help="Speed perturbation factors, such as 0.9,1.1."),
    ] = None,
    gain: Annotated[
        str | None, Option(metavar="DB,...", help="Gains to draw from, such as -6,0,6.")
    ] = None,
    telephone: Annotated[bool, Option("--telephone", help="Pass through 8 kHz μ-law.")] = False,
    probability: Annotated[float, Option(help="The probability of each effect.")] = 1,
    copies: Annotated[int, Option(min=1, help="Copies of each cut.")] = 1,
    seed: Annotated[int, Option(help="The same seed gives the same copies.")] = 0,
    max_skipped: MaxSkipped = DEFAULT_MAX_SKIPPED,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Stage 3: keep the clean cuts, and add noisy, reverberant or faster copies."""
    from kasr_cli.audio.config import AugmentConfig
    from kasr_cli.utils.settings import validate

    options = {"white": white, "noise": noise, "snr": snr, "rir": rir, "speed": speed}
    options |= {"gain": gain, "telephone": telephone}
    given = {"probability": probability, **{k: v for k, v in options.items() if v is not None}}
    config = validate(AugmentConfig, given, {(k,): f"--{k} {v}" for k, v in given.items()}, "")
    if snr and not (white or noise):
        raise UserError("--snr sets the level of a noise. Add --white or --noise DIR.")
    if not config.has_effects:
        raise UserError("Name an effect: --white, --noise, --rir, --speed, --gain or --telephone.")

    from kasr_cli.stages.augment import augment_cuts

    augment_cuts(
        cuts,
        out,
        config,
        copies=copies,
        seed=seed,
        jobs=jobs,
        max_skipped=max_skipped,
        overwrite=overwrite,
    )
