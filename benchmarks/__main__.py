"""Measure toolcast beside its peers, and say whether each target is met."""

import argparse
from collections import Counter

from benchmarks import page
from benchmarks.sections import SECTIONS, measure


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections", nargs="*", metavar="section", help=f"any of {', '.join(SECTIONS)}; all by default"
    )
    parser.add_argument(
        "-k", dest="only", default="", metavar="TEXT", help="only the rows whose name holds this"
    )
    parser.add_argument(
        "--write",
        action="store_true",
        help="put these sections' figures in docs/performance.md and benchmarks/REPORT.md",
    )
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]!r}; choose from {', '.join(SECTIONS)}")
    if options.write and options.only:
        parser.error("--write replaces whole tables, so it cannot be used with -k")
    results = {}
    for section in options.sections or SECTIONS:
        results[section] = measure(section, options.only)
        if options.write:
            page.write(section, results[section])
    if not any(results.values()):
        parser.error(f"no row's name holds {options.only!r}")
    outcomes = Counter(v.outcome.lower() for rows in results.values() for row in rows for v in row.verdicts())
    print(f"\nTargets: {outcomes['met']} met, {outcomes['level']} level, {outcomes['missed']} missed.")


if __name__ == "__main__":
    main()
