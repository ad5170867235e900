"""A run's figures as results, a workbook, rules.txt and parts of the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from downwind_models.files.spreadsheet import Sheet, write_workbook
from downwind_models.load_forecast import charts
from downwind_models.load_forecast.loads import Ledger, Line
from downwind_models.load_forecast.plugin import AreaLoad, ClassLoad, LoadInputs, LoadResults, MinedRule
from downwind_models.load_forecast.rules import RuleFacts
from downwind_models.load_forecast.supply_areas import SupplyArea
from downwind_models.report import Report, shown

_READING_RULES = (
    "In a list, the first rule that a cell meets decides. Support is the number of cells that a rule decided "
    "where it was mined, and precision the share of them that it was right about."
)
_NO_RULE = "No rule stands out from chance."
_NAMED_IN_WARNING = 10


@dataclass(frozen=True)
class Summary:
    """`cells_now` and `cells` count the cells of each class."""

    inputs: LoadInputs
    names: Sequence[str]
    cells_now: NDArray[np.int64]
    cells: NDArray[np.int64]
    ledger: Ledger
    areas: list[SupplyArea]
    rules: dict[str, list[list[RuleFacts]]]

    def results(self, scores: dict[str, Any]) -> LoadResults:
        total = self.ledger.line()
        return LoadResults(
            sum_mw=total.sum_mw,
            total_mw=total.peak_mw,
            total_low_mw=total.low_mw,
            total_high_mw=total.high_mw,
            total_now_mw=total.peak_now_mw,
            by_class=self._by_class,
            by_area=self._by_area,
            overloaded=[area.name for area in self._by_area if area.status == "overloaded"],
            rules=[
                MinedRule(rule=text, support=support, precision=precision, fitness=fitness)
                for text, support, precision, fitness in self._rule_sheet.rows
            ],
            scores=scores,
        )

    def write(self, folder: Path) -> None:
        sheets = [self._class_sheet, *([self._area_sheet, self._cross_sheet] if self.areas else [])]
        about = Sheet("About", ["How to read the loads"], [[line] for line in self._method])
        write_workbook(folder / "load.xlsx", [*sheets, self._rule_sheet, about])
        parts = [_READING_RULES]
        parts += [f"{heading}\n{_listed(lists[0])}" for heading, lists in self.rules.items()]
        parts += [
            f"{heading}: list {number} of the ensemble\n{_listed(each)}"
            for heading, lists in self.rules.items()
            for number, each in enumerate(lists[1:], 2)
            if each
        ]
        (folder / "rules.txt").write_text("\n\n".join(parts) + "\n", encoding="utf-8", errors="replace")

    def report_totals(self, report: Report) -> None:
        total = self.ledger.line()
        figures: dict[str, object] = {
            f"Peak in {self.inputs.target_year}": f"{shown(total.peak_mw)} MW",
            "Range, in MW": f"{shown(total.low_mw)}–{shown(total.high_mw)}",
            f"Peak {self._now}": f"{shown(total.peak_now_mw)} MW",
        }
        if any(area.capacity_mw is not None for area in self.areas):
            figures["Overloaded supply areas"] = sum(area.status == "overloaded" for area in self._by_area)
        elif self.areas:
            report.warning("No supply area has a property capacity_mw, so none was checked for overload.")
        report.key_figures(figures)
        for status, meaning in (
            ("overloaded", f"Overloaded in {self.inputs.target_year}"),
            ("at risk", "Overloaded at the top of their range"),
            ("partly mapped", "Partly outside the study area, so their load may be higher"),
        ):
            if names := [area.name for area in self._by_area if area.status == status]:
                more = f" and {len(names) - _NAMED_IN_WARNING:,} more" * (len(names) > _NAMED_IN_WARNING)
                report.warning(f"{meaning}: {', '.join(names[:_NAMED_IN_WARNING])}{more}.")

    def report_loads(self, report: Report) -> None:
        report.heading("Loads")
        report.text(" ".join(self._method))
        report.table("By class", self._class_sheet.header, self._class_sheet.rows)
        if self.areas:
            report.table("By supply area", self._area_sheet.header, self._area_sheet.rows)
            charts.supply_areas(report, self._by_area, self.inputs.target_year)
        else:
            charts.classes(report, self._by_class, self.inputs.target_year)

    def report_rules(self, report: Report) -> None:
        report.heading("Rules")
        report.text(_READING_RULES)
        for heading, lists in self.rules.items():
            rows = [(rule.sentence, rule.support, f"{rule.precision:.1%}") for rule in lists[0]]
            caption = heading + f": the leading list of {len(lists)}" * (len(lists) > 1)
            if rows:
                report.table(caption, ["Rule", "Support", "Precision"], rows)
            else:
                report.text(f"{heading}: {_NO_RULE}")

    @property
    def _now(self) -> str:
        return f"in {self.inputs.later_year}" if self.inputs.later_year else "now"

    @property
    def _method(self) -> list[str]:
        return [
            "A cell's load is its area times its class's density.",
            f"A peak is the sum of its cells times the coincidence factor, {self.inputs.coincidence:g}.",
            "The range spans the scenarios that apply: half to one and a half times the trend, other "
            "rankings of the cells, and the error of GM(1,1).",
            "It is not a confidence interval, and the ranges of parts do not add up to that of the whole.",
        ]

    @property
    def _load_header(self) -> list[str]:
        return [f"Peak {self._now} (MW)", f"Peak in {self.inputs.target_year} (MW)", "Low (MW)", "High (MW)"]

    @cached_property
    def _labels(self) -> list[int]:
        return [
            at for at, name in enumerate(self.names) if name in self.inputs.densities | self.inputs.demand
        ]

    @cached_property
    def _by_class(self) -> dict[str, ClassLoad]:
        return {
            self.names[at]: ClassLoad(
                **_load(line := self.ledger.line(label=at)),
                cells_now=self.cells_now[at],
                cells=self.cells[at],
                area_km2=line.area_km2,
                density_mw_km2=self.ledger.densities.target[at],
            )
            for at in self._labels
        }

    @cached_property
    def _by_area(self) -> list[AreaLoad]:
        lines = map(self.ledger.line, range(len(self.areas)))
        return [
            AreaLoad(**_load(line), name=area.name, capacity_mw=area.capacity_mw, status=area.status(line))
            for area, line in zip(self.areas, lines, strict=True)
        ]

    @cached_property
    def _class_sheet(self) -> Sheet:
        rows: list[Sequence[object]] = []
        for at in self._labels:
            line, density = self.ledger.line(label=at), self.ledger.densities.target[at]
            rows.append([self.names[at], self.cells[at], line.area_km2, density, line.sum_mw, *_peaks(line)])
        total, area_km2 = self.ledger.line(), sum(each.area_km2 for each in self._by_class.values())
        rows.append(["Total", self.cells[self._labels].sum(), area_km2, None, total.sum_mw, *_peaks(total)])
        header = ["Class", "Cells", "Area (km²)", "Density (MW/km²)", "Sum of cells (MW)", *self._load_header]
        return Sheet("By class", header, rows)

    @cached_property
    def _area_sheet(self) -> Sheet:
        rows: list[Sequence[object]] = [
            [
                each.name,
                each.load_now_mw,
                each.load_mw,
                each.low_mw,
                each.high_mw,
                each.capacity_mw,
                each.status,
            ]
            for each in self._by_area
        ]
        rows.append(["Total", *_peaks(self.ledger.line()), None, ""])
        return Sheet("By area", ["Supply area", *self._load_header, "Capacity (MW)", "Status"], rows)

    @property
    def _cross_sheet(self) -> Sheet:
        rows = [
            [area.name, self.names[label], line.area_km2, *_peaks(line)]
            for at, area in enumerate(self.areas)
            for label in self._labels
            if (line := self.ledger.line(at, label)).area_km2 or line.high_mw or line.peak_now_mw
        ]
        return Sheet("By area and class", ["Supply area", "Class", "Area (km²)", *self._load_header], rows)

    @cached_property
    def _rule_sheet(self) -> Sheet:
        leading = [rule for lists in self.rules.values() for rule in lists[0]]
        rows = [(rule.sentence, rule.support, rule.precision, rule.fitness) for rule in leading]
        return Sheet("Rules", ["Rule", "Support", "Precision", "Fitness"], rows)


def _peaks(line: Line) -> tuple[float, float, float, float]:
    return line.peak_now_mw, line.peak_mw, line.low_mw, line.high_mw


def _load(line: Line) -> dict[str, Any]:
    return dict(zip(("load_now_mw", "load_mw", "low_mw", "high_mw"), _peaks(line), strict=True))


def _listed(rules: list[RuleFacts]) -> str:
    lines = (
        f"{number:3}. {rule.sentence} (support {rule.support:,}, precision {rule.precision:.1%}, "
        f"fitness {rule.fitness:.3f})"
        for number, rule in enumerate(rules, 1)
    )
    return "\n".join(lines) or _NO_RULE
