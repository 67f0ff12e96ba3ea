"""A report as one HTML page, which has no script and loads nothing."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..common.wording import percent, shortened
from .outline import CODE_MARK, Chart, Report


def _image(chart: Chart) -> str:
    svg = BytesIO()
    chart.draw().savefig(svg, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"


def as_html(report: Report) -> str:
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True,
                              undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(image=_image, percent=percent, shortened=shortened)
    return environment.get_template("page.html").render(report=report, code_mark=CODE_MARK)
