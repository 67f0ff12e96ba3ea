"""Numbers and names, as people read them."""

import humanize

LONGEST_NAME = 160


def printable(text: str) -> str:
    """Spells out whatever a terminal, or a change of writing direction, would act on."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def shortened(text: str, width: int = LONGEST_NAME) -> str:
    """Keeps both ends, since those tell paths and demangled names apart."""
    half = (width - 1) // 2
    return text if len(text) <= width else f"{text[:half]}…{text[-half:]}"


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def size(amount: float) -> str:
    return humanize.naturalsize(amount, binary=True).replace("Bytes", "B").replace("Byte", "B")


def duration(seconds: float) -> str:
    return humanize.metric(seconds, "s") if 0 < abs(seconds) < 100 else f"{seconds:,.0f} s"


def count(number: float) -> str:
    return f"{number:,.0f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(fraction: float) -> str:
    """Says 0% and 100% only when they are exact."""
    if 0 < fraction < 0.01:
        return "<1%"
    return ">99%" if 0.99 < fraction < 1 else f"{fraction:,.0%}"


def change(fraction: float) -> str:
    return f"{fraction:+z,.0%}"


def factor(ratio: float) -> str:
    return f"{ratio:,.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}×"
