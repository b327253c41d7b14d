"""Rows as text: for the terminal, and as the tables of the docs."""

from benchmarks.rows import OURS, Row, Verdict

_SCALES = {
    "s": ((1, "s"), (1e-3, "ms"), (1e-6, "µs")),
    "B": ((1e6, "MB"), (1e3, "kB"), (1, "B")),
    "tokens": ((1, "tokens"),),
}


def amount(value: float, unit: str) -> str:
    scales = _SCALES[unit]
    scale, symbol = next((pair for pair in scales if abs(value) >= pair[0]), scales[-1])
    return f"{_digits(value / scale)} {symbol}"


def _digits(value: float) -> str:
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"


def _figure(verdict: Verdict, unit: str) -> str:
    kind, figure, low, high = verdict.target.kind, verdict.figure, verdict.low, verdict.high
    if kind == "adds":
        text, spread = f"adds {amount(figure, unit)}", f"{amount(low, unit)} to {amount(high, unit)}"
    else:
        text = f"{_digits(figure)}× {'lead' if kind == 'lead' else 'the cost'}"
        spread = f"{_digits(low)} to {_digits(high)}"
    return text if low == high else f"{text} ({spread})"


def _goal(verdict: Verdict, unit: str) -> str:
    kind, bound, _ = verdict.target
    if bound is None:
        return ""
    return f"≤ {amount(bound, unit)}" if kind == "adds" else f"{'≥' if kind == 'lead' else '≤'} {bound:g}×"


def lines(row: Row) -> str:
    sides = ", ".join(
        f"{side} {amount(row.value(side), row.unit)}" for side in sorted(row.samples, key=row.value)
    )
    verdicts = [
        f"  {v.outcome:6} {_figure(v, row.unit)} against {v.against}  {_goal(v, row.unit)}".rstrip()
        for v in row.verdicts()
    ]
    return "\n".join([row.name, f"         {sides}", *verdicts])


def table(rows: list[Row]) -> str:
    body = [
        [
            row.name,
            amount(row.value(OURS), row.unit),
            f"{verdict.against}: {amount(row.value(verdict.against), row.unit)}",
            _figure(verdict, row.unit),
            _goal(verdict, row.unit),
            verdict.outcome.replace("MISSED", "**missed**"),
        ]
        for row in rows
        for verdict in row.verdicts()
    ]
    head = ["Work", OURS, "Against", "Result (quartiles)", "Target", "Outcome"]
    width = len(head) if any(cells[-1] for cells in body) else -2
    return "\n".join(f"| {' | '.join(cells[:width])} |" for cells in [head, ["---"] * len(head), *body])
