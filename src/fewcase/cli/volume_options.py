"""The options for scans."""

from typing import Annotated, Any

from typer import Option


def _option(text: str, metavar: str) -> Any:
    return Option(help=text, metavar=metavar)


def volume_options(
    images: Annotated[
        str | None,
        _option("The column of scan files, or one 4-D file with a volume per row.", "COLUMN"),
    ] = None,
    mask: Annotated[
        str | None, _option("The voxels to use. By default computed, without the labels.", "FILE")
    ] = None,
    intensity: Annotated[
        str | None,
        _option(
            "Divide each scan by: top (mean of its top 3%), mean, reference or none. "
            "By default top for intensity images and none for maps.",
            "METHOD",
        ),
    ] = None,
    reference: Annotated[
        str | None,
        _option("The region to divide by: an image, or atlas regions such as 'Vermis*'.", "REGION"),
    ] = None,
    smooth: Annotated[float | None, _option("Smooth by this FWHM, in millimetres.", "MM")] = None,
    atlas: Annotated[str | None, _option("A label atlas, to test each region.", "FILE")] = None,
    atlas_names: Annotated[
        str | None, _option("Label values and names. By default the file beside the atlas.", "FILE")
    ] = None,
    top_regions: Annotated[
        int | None, _option("Classify by a vote of the best regions, chosen in each fold.", "N")
    ] = None,
) -> None: ...
