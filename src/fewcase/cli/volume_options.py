"""The options for scans."""

from click import option

from fewcase.cli.options import together

volume_options = together(
    option(
        "--images",
        metavar="COLUMN",
        help="The column of scan files, or one 4-D file with a volume per row.",
    ),
    option(
        "--mask", metavar="FILE", help="The voxels to use. By default computed, without the labels."
    ),
    option(
        "--intensity",
        metavar="METHOD",
        help="Divide each scan by: top (mean of its top 3%), mean, reference or none. "
        "By default top for intensity images and none for maps.",
    ),
    option(
        "--reference",
        metavar="REGION",
        help="The region to divide by: an image, or atlas regions such as 'Vermis*'.",
    ),
    option("--smooth", type=float, metavar="MM", help="Smooth by this FWHM, in millimetres."),
    option("--atlas", metavar="FILE", help="A label atlas, to test each region."),
    option(
        "--atlas-names",
        metavar="FILE",
        help="Label values and names. By default the file beside the atlas.",
    ),
    option(
        "--top-regions",
        type=int,
        metavar="N",
        help="Classify by a vote of the best regions, chosen in each fold.",
    ),
)
