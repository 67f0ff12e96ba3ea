"""A report as text, and as a folder of CSV files."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import fill

from ..common.table import Column, Table
from ..common.wording import percent
from .outline import CODE_MARK, Report


def _plain(sentence: str) -> str:
    return sentence.replace(CODE_MARK, "`")


def _paragraph(text: str, lead: str = "") -> str:
    return fill(_plain(text), 110, initial_indent=lead, subsequent_indent=" " * len(lead), break_long_words=False,
                break_on_hyphens=False)


def _heading(title: str, label: str) -> str:
    heading = f"{title} ({label.lower()})" if label else title
    return f"{heading}\n{'=' * len(heading)}"


def _finding_blocks(report: Report) -> Iterator[str]:
    for label, findings in report.findings.items():
        yield _heading("Findings", label)
        for number, (claim, advice, cost) in enumerate(findings, 1):
            price = "" if cost is None else f" [{percent(cost)} of the time]"
            yield f"{_paragraph(claim + price, f'{number:2}. ')}\n{_paragraph(advice, '    ')}".rstrip()


def findings_as_text(report: Report) -> str:
    return "\n\n".join(_finding_blocks(report))


def as_text(report: Report) -> str:
    headlines = " · ".join(f"{label}: {value}" for label, value in report.headlines)
    blocks = ["\n".join([f"Tern profile: {report.title}", *report.subtitles, headlines]), findings_as_text(report)]
    for title, parts in report.sections.items():
        for label, part in parts.items():
            body = [_paragraph(part.remark)] if part.remark else []
            body += [table.as_text() for table in part.tables if table.rows and table.shown_columns]
            if body:
                blocks += [_heading(title, label), *body]
    return "\n\n".join(blocks) + "\n"


def write_csv(report: Report, folder: Path) -> None:
    """Writes empty tables too, so that a script finds the same files for every run."""
    folder.mkdir(parents=True, exist_ok=True)
    columns = [Column("finding"), Column("advice"), Column("share_of_time")]
    tables = [(label, Table("findings", "", columns, [[_plain(claim), _plain(advice), cost]
                                                      for claim, advice, cost in findings]))
              for label, findings in report.findings.items()]
    tables += [(label, table) for parts in report.sections.values() for label, part in parts.items()
               for table in part.tables]
    for label, table in tables:
        table.write_csv(folder, f"{label.lower()}_" if label else "")
