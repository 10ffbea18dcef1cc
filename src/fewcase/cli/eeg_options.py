"""The options for recordings."""

from typing import Annotated

from typer import Option


def eeg_options(
    eeg: Annotated[str | None, Option(help="The column of EEG files.")] = None,
    events: Annotated[
        str | None, Option(help="One case per annotated interval, as in T1=left,T2=right.")
    ] = None,
    interval: Annotated[
        str | None,
        Option(help="Seconds to use from each event or recording, as in 0.5,4.  [default: all]"),
    ] = None,
    channels: Annotated[
        str | None, Option(help="The channels to use: C3,C4.  [default: all EEG]")
    ] = None,
    preset: Annotated[
        str | None, Option(help="EEG features: standard, or salazar for the paper's seven.")
    ] = None,
    window: Annotated[
        float | None, Option(help="Seconds in each spectral window.  [default: 2]")
    ] = None,
    equal_length: Annotated[
        bool | None,
        Option(help="Use as much EEG from every case.  [default: if length goes with class]"),
    ] = None,
) -> None: ...
