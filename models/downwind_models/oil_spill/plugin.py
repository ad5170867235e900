"""The spec of `oil-spill`."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from downwind_models.plugin import (
    GEOJSON,
    GEOTIFF,
    AreaFile,
    OutputFile,
    Part,
    Plugin,
    Preset,
    RasterFile,
    Results,
    TableFile,
    TableInputs,
    Unit,
)

MAX_TIMES = 500
MAX_FACTORS = 16

Speed = Annotated[float, Unit("m/s"), Field(ge=0, description="The speed in m/s.")]
Bearing = Annotated[float, Unit("°"), Field(ge=0, le=360)]
Many = Field(min_length=1, max_length=MAX_TIMES)


class Timed(Part):
    time: datetime | None = Field(default=None, description="When it holds. Needed in a list.")


class Wind(Timed):
    speed_ms: Speed
    from_deg: Bearing = Field(description="Where the wind comes from, clockwise from true north.")


class Current(Timed):
    speed_ms: Speed
    to_deg: Bearing = Field(description="Where the water goes, clockwise from true north.")


class Components(Timed):
    east_ms: float | RasterFile = Field(description="The speed towards the east in m/s, or a raster of it.")
    north_ms: float | RasterFile = Field(description="The speed towards the north in m/s, or a raster of it.")


class SpillInputs(TableInputs):
    earlier: AreaFile = Field(
        description="The slick when first seen: polygons, or a raster that is 0 off it."
    )
    later: AreaFile = Field(description="The slick when last seen.")
    earlier_time: datetime = Field(description="When it was first seen, such as 2027-01-05T08:30:00Z.")
    later_time: datetime = Field(description="When it was last seen.")
    forecast_time: datetime | Annotated[list[datetime], Many] = Field(
        description="The time to forecast, or a list of times."
    )
    timezone: str | None = Field(default=None, description="The zone of times without one: UTC or +08:00.")
    method: Literal["logistic", "tree"] = Field(default="logistic", description="The kind of rule to learn.")
    preset: Preset = "default"
    wind: Wind | Components | Annotated[list[Wind | Components], Many] | TableFile | None = Field(
        default=None,
        description='The wind at 10 m, named by where it comes from: {"speed_ms": 6, "from_deg": 270}, or '
        "`east_ms` and `north_ms` as numbers or rasters; a list of those, each with a `time`; or a table.",
    )
    current: Current | Components | Annotated[list[Current | Components], Many] | TableFile | None = Field(
        default=None,
        description='The surface current, named by where it goes: {"speed_ms": 0.3, "to_deg": 90}, '
        "or in the other forms of `wind`.",
    )
    land: AreaFile | None = Field(
        default=None, description="Land and barriers: shapes, or a raster that is 0 at sea."
    )
    factors: (
        Annotated[list[RasterFile], Field(max_length=MAX_FACTORS)]
        | Annotated[dict[str, RasterFile], Field(max_length=MAX_FACTORS)]
        | None
    ) = Field(default=None, description="More rasters for the rule, such as temperature and salinity.")
    area_km2: Annotated[float, Unit("km²"), Field(gt=0, le=1e6)] | None = Field(
        default=None, description="The area at the last forecast time, in place of the spreading law's."
    )
    half_life_h: Annotated[float, Unit("h"), Field(ge=1)] | None = Field(
        default=None, description="The hours in which weathering alone would halve the area."
    )
    cell_m: Annotated[float, Unit("m"), Field(ge=0.01, le=100_000)] | None = Field(
        default=None, description="The cell size. By default a raster's own, or one that suits the slick."
    )
    observed: AreaFile | None = Field(
        default=None,
        description="The slick as seen at the last forecast time. Used only to score the forecast.",
    )


class Score(BaseModel):
    accuracy: float = Field(description="The share of cells that are right.")
    kappa: float = Field(description="Cohen's kappa.")
    iou: float = Field(description="Intersection over union of the oil.")
    confusion: list[list[int]] = Field(description="Rows as seen and columns as modelled: water, then oil.")


class Comparison(BaseModel):
    model: Score = Field(description="The automaton.")
    nothing_moves: Score = Field(description="The outline that it started from.")
    grow_evenly: Score = Field(description="That outline, grown evenly to the true area.")


class SpillScores(BaseModel):
    rule_test: Score | None = Field(
        description="The rule alone, on the sampled cells that it did not learn from."
    )
    calibration: Comparison = Field(description="Against `later`, which the model has seen.")
    forecast: Comparison | None = Field(description="Against `observed`, which it has not.")


class FactorWeight(BaseModel):
    factor: str
    weight: float
    standard_error: float
    p_value: float


class Outlook(BaseModel):
    time: datetime
    area_km2: float
    stranded_share: float = Field(
        description="The share of the oil that is ashore, as a mean of the members."
    )


class SpillResults(Results):
    area_km2: Annotated[float, Unit("km²")] = Field(description="The slick's area at the last forecast time.")
    forecasts: list[Outlook] = Field(description="Each forecast time, in the order of the rasters' bands.")
    members: int = Field(description="How many runs the ensemble has.")
    drifting_members: int = Field(description="How many of them follow the learnt drift.")
    learnt_drift_ms: Annotated[float, Unit("m/s")] = Field(
        description="The motion between the outlines that the given wind and current leave unexplained."
    )
    learnt_drift_to_deg: float | None = Field(
        description="Where that motion goes, clockwise from true north."
    )
    landfall_time: datetime | None = Field(
        description="The earliest time at which any member's oil lies beside land."
    )
    rules: list[str] = Field(description="The transition rule, line by line.")
    weights: list[FactorWeight] = Field(description="The logistic rule's weights and their significance.")
    scores: SpillScores = Field(description="Scores of the rule, of the calibration and of the forecast.")


OIL_SPILL = Plugin(
    id="oil-spill",
    version="1.0",
    title="Forecast an oil slick",
    description="A cellular automaton learns from two outlines how a slick spreads and drifts.",
    inputs=SpillInputs,
    results=SpillResults,
    files=(
        OutputFile("forecast.tif", GEOTIFF, "1 = oil. A band for each forecast time, earliest first."),
        OutputFile("probability.tif", GEOTIFF, "The share of members with oil, in the same bands."),
        OutputFile("forecast.geojson", GEOJSON, "The slick at each forecast time."),
        OutputFile(
            "arrival.tif",
            GEOTIFF,
            "Hours until the oil of any member arrives, and the share of members whose oil does.",
        ),
    ),
    run="downwind_models.oil_spill.run:run",
    example="downwind_models.oil_spill.example:example",
)
