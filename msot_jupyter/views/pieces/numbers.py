"""Figures as text."""

from math import floor, log10

MISSING = "–"


def whole(value: float) -> str:
    return f"{value:,.0f}"


def significant(value: float, digits: int = 4) -> str:
    """Without an exponent, and without rounding whole numbers: 12,346, 0.1667, 8."""
    decimals = max(0, digits - 1 - floor(log10(abs(value)))) if value else 0
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def byte_unit(size: float) -> tuple[str, int]:
    power = min(max(int(abs(size)).bit_length() - 1, 0) // 10, 4)
    return ("B", "KiB", "MiB", "GiB", "TiB")[power], 1 << 10 * power


def byte_size(size: float, digits: int = 4) -> str:
    name, unit = byte_unit(size)
    return f"{significant(size / unit, digits)} {name}"


def cycles_or_us(cycles: float | None, time_us: float) -> str:
    return f"{significant(time_us)} µs" if cycles is None else f"{whole(cycles)} cycle{'s' * (cycles != 1)}"


def any_value(value: object) -> str:
    if isinstance(value, float):
        return significant(value, 6)
    return whole(value) if isinstance(value, int) else str(value)
