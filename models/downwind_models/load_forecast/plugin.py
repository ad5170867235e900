"""The spec of `load-forecast`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from downwind_models.plugin import (
    CSV,
    GEOTIFF,
    AreaFile,
    OutlineFile,
    OutputFile,
    Plugin,
    Preset,
    RasterFile,
    Results,
    TableFile,
    TableInputs,
    Unit,
)

MAX_CLASSES = 32
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

Year = Annotated[int, Field(ge=1800, le=2300)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Density = Annotated[float, Field(ge=0, le=10_000)]
Megawatts = Annotated[float, Unit("MW")]
Status = Literal["overloaded", "at risk", "partly mapped", "within capacity", "no capacity given"]

_NEEDED_FOR_MAPS = ("earlier", "later", "earlier_year", "later_year", "classes")
_FOR_MAPS = ("earlier", "later", "drivers", "mask", "excluded", "demand", "roads", "centre", "schools")
_FOR_TABLES = ("cells", "class_column", "cell_area_km2")


class LoadInputs(TableInputs):
    earlier: RasterFile | None = Field(default=None, description="The earlier land-use map, of class codes.")
    later: RasterFile | None = Field(
        default=None, description="The later land-use map. Results have its grid."
    )
    earlier_year: Year | None = Field(default=None, description="The year of the earlier map.")
    later_year: Year | None = Field(default=None, description="The year of the later map.")
    target_year: Year = Field(description="The year to forecast.")
    classes: dict[Name, Name] = Field(
        default={},
        max_length=250,
        description='Names of codes, as {"5": "residential"}. Codes may share one.',
    )
    densities: dict[Name, Density | dict[Year, Density]] = Field(
        min_length=1,
        max_length=MAX_CLASSES,
        description='MW/km² by class name: a number, or a history for GM(1,1), as {"2020": 8.1, ...}.',
    )
    drivers: list[RasterFile] = Field(
        default=[], max_length=32, description="Rasters that may explain change, such as slope."
    )
    mask: AreaFile | None = Field(default=None, description="The study area. By default, the whole map.")
    excluded: AreaFile | None = Field(default=None, description="Ground that must stay as it is.")
    demand: dict[Name, Annotated[int, Field(ge=0, le=10**9)]] = Field(
        default={},
        max_length=MAX_CLASSES,
        description="Total cells in the study area in the target year, by class name. By default, the trend.",
    )
    coincidence: float = Field(default=1, gt=0, le=1, description="A total's peak over the sum of its cells.")
    roads: AreaFile | None = Field(default=None, description="Main roads.")
    centre: AreaFile | None = Field(default=None, description="The city centre.")
    schools: AreaFile | None = Field(default=None, description="Schools.")
    areas: OutlineFile | None = Field(
        default=None, description="Supply areas: polygons with the properties `name` and `capacity_mw`."
    )
    actual: RasterFile | None = Field(
        default=None, description="The target year's true map, to score against."
    )
    samples: TableFile | None = Field(
        default=None, description="In place of maps: a table with a row a cell, its attributes and its class."
    )
    cells: TableFile | None = Field(
        default=None, description="The cells to forecast, with the same attributes. By default, the samples."
    )
    class_column: str | None = Field(default=None, description="The samples' class, if not `D` or `class`.")
    cell_area_km2: Annotated[float, Field(gt=0, le=10_000), Unit("km²")] | None = Field(
        default=None, description="The area of a table's cells, if it has no column `area_km2`."
    )
    preset: Preset = "default"

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.samples:
            if stray := [name for name in (*_FOR_MAPS, "areas", "actual") if getattr(self, name)]:
                raise ValueError(f"{', '.join(stray)} cannot be used with a table of samples")
            return self
        if missing := [name for name in _NEEDED_FOR_MAPS if not getattr(self, name)]:
            raise ValueError(f"{', '.join(missing)} must be given, or else a table of samples")
        if stray := [name for name in _FOR_TABLES if getattr(self, name)]:
            raise ValueError(f"{', '.join(stray)} can be used only with a table of samples")
        if not self.years[0] < self.years[1] < self.years[2]:
            raise ValueError("earlier_year, later_year and target_year must follow one another")
        for field, names in (("densities", self.densities), ("demand", self.demand)):
            if unknown := [name for name in names if name not in self.classes.values()]:
                known = ", ".join(dict.fromkeys(self.classes.values()))
                raise ValueError(f"{field} has {unknown[0]!r}, which is not a name in classes: {known}")
        return self

    @property
    def years(self) -> tuple[int, int, int]:
        assert self.earlier_year
        assert self.later_year
        return self.earlier_year, self.later_year, self.target_year


class Load(BaseModel):
    """The peak load, which is the cells' sum times the coincidence factor."""

    load_now_mw: Megawatts
    load_mw: Megawatts
    low_mw: Megawatts
    high_mw: Megawatts


class ClassLoad(Load):
    cells_now: int
    cells: int
    area_km2: float
    density_mw_km2: float


class AreaLoad(Load):
    name: str
    capacity_mw: Megawatts | None
    status: Status


class MinedRule(BaseModel):
    rule: str
    support: int
    precision: float
    fitness: float


class LoadResults(Results):
    sum_mw: Megawatts = Field(description="The sum of the cells' loads in the target year.")
    total_mw: Megawatts = Field(description="The peak load: that sum times the coincidence factor.")
    total_low_mw: Megawatts = Field(description="The lowest peak of the scenarios.")
    total_high_mw: Megawatts = Field(description="The highest peak of the scenarios.")
    total_now_mw: Megawatts = Field(description="The peak load of the present land use.")
    by_class: dict[str, ClassLoad] = Field(description="Cells, area, density and load of each class.")
    by_area: list[AreaLoad] = Field(description="Load, capacity and status of each supply area.")
    overloaded: list[str] = Field(description="The supply areas whose forecast exceeds their capacity.")
    rules: list[MinedRule] = Field(description="The leading rules. rules.txt has all.")
    scores: dict[str, Any] = Field(description="Against `actual` or held-out samples, beside a baseline.")


LOAD_FORECAST = Plugin(
    id="load-forecast",
    version="1.0",
    title="Spatial load forecast",
    description="Forecasts where electric load will grow, from land-use rules mined by a bee colony.",
    inputs=LoadInputs,
    results=LoadResults,
    files=(
        OutputFile("land_use.tif", GEOTIFF, "From maps: class codes in the target year.", optional=True),
        OutputFile(
            "load.tif", GEOTIFF, "From maps: each cell's load in the target year, in MW.", optional=True
        ),
        OutputFile("growth.tif", GEOTIFF, "From maps: each cell's change in load, in MW.", optional=True),
        OutputFile("cells.csv", CSV, "From a table: each row's class and load.", optional=True),
        OutputFile("load.xlsx", XLSX, "Loads by class and supply area with their range, and the rules."),
        OutputFile("rules.txt", "text/plain", "The rules in words, with support and precision."),
    ),
    run="downwind_models.load_forecast.run:run",
    example="downwind_models.load_forecast.example:town",
)
