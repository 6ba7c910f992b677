"""The look of every chart. Colours differ in lightness too, for colour-blind readers and grey printers."""

import io
import re
import warnings

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK = "#1c2733"
GREY = "#5b6773"
RULE = "#d9dfe5"
BLUE = "#14507a"
BAND_50 = "#8fb8d8"
BAND_80 = "#d3e4f1"
ORANGE = "#c4500a"

matplotlib.rcParams.update(
    {
        # Text stays text, so that Pango sets it with the page's fonts, in any script.
        "svg.fonttype": "none",
        "svg.hashsalt": "casecast",
        "text.parse_math": False,
        "text.color": INK,
        "font.size": 7,
        "axes.edgecolor": GREY,
        "axes.linewidth": 0.6,
        "axes.labelcolor": GREY,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.spines.left": False,
        "axes.axisbelow": True,
        "axes.grid": True,
        "axes.grid.axis": "y",
        "grid.color": RULE,
        "grid.linewidth": 0.5,
        "xtick.color": GREY,
        "ytick.color": GREY,
        "ytick.major.size": 0,
        "legend.frameon": False,
    }
)


def chart(width_mm: float, height_mm: float, *, fitted: bool = True) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width_mm / 25.4, height_mm / 25.4), layout="constrained" if fitted else None)
    return figure, figure.add_subplot()


def as_svg(figure: Figure) -> Markup:
    target = io.StringIO()
    with warnings.catch_warnings():
        # Matplotlib only measures the text, so its own font need not have the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(target, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    svg = re.sub(r'<g id="[^"]*"', "<g", target.getvalue())  # they would repeat from chart to chart
    fonts = r"font: (?:(\d+) )?([\d.]+px) '[^;\"]*"

    def page_font(match: re.Match[str]) -> str:
        return f"font-weight: {match[1] or 400}; font-size: {match[2]}; font-family: Noto Sans, sans-serif"

    return Markup(re.sub(fonts, page_font, svg[svg.index("<svg") :]))
