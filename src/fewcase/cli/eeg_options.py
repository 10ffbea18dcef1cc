"""The options for recordings."""

from click import option

from fewcase.cli.options import together

eeg_options = together(
    option("--eeg", metavar="COLUMN", help="The column of EEG files."),
    option(
        "--events",
        metavar="EVENTS",
        help="One case per annotated interval, as in T1=left,T2=right.",
    ),
    option(
        "--interval",
        metavar="START,END",
        help="Seconds to use from each event or recording, as in 0.5,4.  [default: all]",
    ),
    option("--channels", metavar="NAMES", help="The channels to use: C3,C4.  [default: all EEG]"),
    option(
        "--preset", metavar="NAME", help="EEG features: standard, or salazar for the paper's seven."
    ),
    option(
        "--window",
        type=float,
        metavar="SECONDS",
        help="Seconds in each spectral window.  [default: 2]",
    ),
    option(
        "--equal-length/--no-equal-length",
        default=None,
        help="Use as much EEG from every case.  [default: if length goes with class]",
    ),
)
