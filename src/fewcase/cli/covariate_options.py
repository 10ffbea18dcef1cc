"""The options for columns that describe the cases."""


def covariate_options() -> None: ...
