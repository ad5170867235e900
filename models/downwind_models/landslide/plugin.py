"""The spec of `landslide`."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, Field, model_validator

from downwind_models.plugin import (
    GEOJSON,
    GEOTIFF,
    AreaFile,
    OutputFile,
    Plugin,
    Preset,
    RasterFile,
    Results,
    TableFile,
    TableInputs,
    Unit,
)

Method = Literal["pso", "kpso", "cpso", "kcpso"]
METHODS: tuple[Method, ...] = get_args(Method)

MIN_SLOPE_DEG = 24.9
MIN_PIXELS = 8


class LandslideInputs(TableInputs):
    image: RasterFile = Field(description="The scene, after the event: RGB, or with near infrared.")
    samples: TableFile | None = Field(
        default=None,
        description="Checked points: x and y in the image's coordinates, and landslide (0 or 1).",
    )
    slope: RasterFile | None = Field(default=None, description="Slope, for the filter of flat ground.")
    dem: RasterFile | None = Field(default=None, description="A terrain model, in place of slope.")
    clouds: AreaFile | None = Field(
        default=None, description="What to leave out: polygons, or a raster that is not zero under clouds."
    )
    bands: str | None = Field(
        default=None,
        max_length=2000,
        description="The image's bands in order, if it does not name them: blue,green,red,nir. - skips one.",
    )
    method: Method = Field(
        default="kcpso", description="The swarm alone, with K-means (k), with chaos search (c), or with both."
    )
    preset: Preset = "default"
    min_slope_deg: Annotated[float | None, Unit("°")] = Field(
        default=None,
        ge=0,
        le=90,
        description=f"Flatter ground is no landslide. By default {MIN_SLOPE_DEG}, or less by the samples.",
    )
    min_pixels: int | None = Field(
        default=None,
        ge=1,
        description=f"Smaller patches are specks: by default {MIN_PIXELS}, in the paper 1.",
    )
    slope_unit: Literal["degrees", "percent"] = Field(default="degrees", description="The unit of slope.")
    dem_unit: Literal["m", "ft"] | None = Field(
        default=None, description="The unit of heights: metres, but needed where coordinates are in feet."
    )

    @model_validator(mode="after")
    def _one_terrain(self) -> Self:
        if self.slope and self.dem:
            raise ValueError("Give slope or dem, not both")
        if self.min_slope_deg and not (self.slope or self.dem):
            raise ValueError("min_slope_deg needs slope or dem")
        return self


class Scores(BaseModel):
    """Of checked points, each classified by a model that was fitted without it."""

    points: int = Field(description="How many points were scored.")
    accuracy: float = Field(description="The share of points that get their label.")
    precision: float = Field(description="Of the points called landslide, the share that are.")
    recall: float = Field(description="Of the points on landslides, the share that are found.")
    f1: float = Field(description="The harmonic mean of precision and recall.")


class Stage(BaseModel):
    share_of_scene: float = Field(description="The share of a sample of the scene's pixels called landslide.")
    scores: Scores | None = Field(description="Null without samples.")


class MethodResult(BaseModel):
    summed_distance: float = Field(description="The swarm's objective: lower is better.")
    stalled_at: int | None = Field(description="The first iteration with a fitness variance below 0.5.")
    before_filter: Stage = Field(description="By the centres alone.")
    after_filter: Stage | None = Field(description="With flat ground taken away. Null without slope.")


class LandslideResults(Results):
    landslides: int = Field(description="How many separate landslides were mapped.")
    landslide_pixels: int = Field(description="How many pixels they cover.")
    area_m2: Annotated[float | None, Unit("m²")] = Field(description="Their area, if pixels have a size.")
    usable_pixels: int = Field(description="How many pixels have data and no cloud.")
    filtered_pixels: int = Field(description="How many pixels the slope filter took away.")
    specks: int = Field(description="How many patches were too small to keep.")
    min_slope_deg: Annotated[float | None, Unit("°")] = Field(
        description="The slope filter's limit, if it ran."
    )
    scores: Scores | dict[str, float] = Field(description="Of the chosen method; empty without samples.")
    methods: dict[Method, MethodResult] = Field(description="The four methods side by side.")


LANDSLIDE = Plugin(
    id="landslide",
    version="1.0",
    title="Map landslides",
    description="Finds scars in a satellite scene by K-means, chaos and particle swarm clustering.",
    inputs=LandslideInputs,
    results=LandslideResults,
    files=(
        OutputFile("landslide.tif", GEOTIFF, "1 = landslide, 0 = none, 255 = no data or cloud."),
        OutputFile("confidence.tif", GEOTIFF, "0 to 100: above 50 looks like a landslide; 0 on flat ground."),
        OutputFile("landslides.geojson", GEOJSON, "A polygon a landslide, with its area and mean slope."),
    ),
    run="downwind_models.landslide.run:run",
    example="downwind_models.landslide.example:example",
)
