"""The spec of `soil-evaporation`."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from downwind_models.plugin import (
    CSV,
    Accepts,
    InputFile,
    OutputFile,
    Part,
    Plugin,
    Preset,
    Results,
    TableFile,
    TableInputs,
)

MOST_FEATURES = 50

Derived = Literal["recent_precipitation", "recent_humidity", "potential_evaporation"]


class Roles(Part):
    precipitation: str | None = Field(default=None, description="The column of daily precipitation.")
    humidity: str | None = Field(default=None, description="The column of relative humidity.")
    radiation: str | None = Field(default=None, description="The column of solar or net radiation.")
    air_temperature: str | None = Field(default=None, description="The column of mean air temperature.")


class EvaporationInputs(TableInputs):
    training: TableFile | None = Field(
        default=None, description="A row a day: date, weather, soil, and evaporation where it was measured."
    )
    target: str | None = Field(default=None, description="The name of the column of measured evaporation.")
    forecast: TableFile | None = Field(
        default=None,
        description="The days to forecast, with the same inputs. By default those of `training`.",
    )
    features: list[str] | None = Field(
        default=None,
        min_length=1,
        max_length=MOST_FEATURES,
        description="The input columns. By default all with numbers but dates, row numbers and flags.",
    )
    preset: Preset = "default"
    derived: list[Derived] | None = Field(
        default=None, description="Features to add. By default all that the inputs allow; for `paper`, none."
    )
    roles: Roles | None = Field(
        default=None, description="The columns that features are derived from, if their names do not tell."
    )
    interpolate: bool | None = Field(
        default=None,
        description="Also learn from days interpolated between measurements. By default only `paper` does.",
    )
    model: Annotated[InputFile, Accepts("model", named="model.json")] | None = Field(
        default=None, description="The model.json of an earlier run, in place of `training`."
    )

    @model_validator(mode="after")
    def _fits_or_reuses(self) -> Self:
        if self.model is None:
            if self.training is None or self.target is None:
                raise ValueError("Give `training` and `target`, or a saved `model` and `forecast`")
        elif self.forecast is None:
            raise ValueError("A saved `model` needs `forecast`, the days to forecast")
        elif fixed := [
            name
            for name in ("training", "features", "preset", "derived", "roles", "interpolate")
            if getattr(self, name) not in (None, "default")
        ]:
            raise ValueError(f"A saved `model` is fitted already: leave out `{fixed[0]}`")
        return self


class Accuracy(BaseModel):
    r2: float | None = Field(description="1 - squared error / variance of the measurements.")
    rmse: float = Field(description="The root mean squared error, in the target's unit.")
    mean_relative_error: float | None = Field(description="As a share, without the days near zero.")


class Scores(Accuracy):
    days: int = Field(description="How many measured days were scored.")
    near_zero: float = Field(description="A measurement of this size or less has no relative error.")
    days_near_zero: int = Field(description="How many days the relative error leaves out.")
    linear: Accuracy = Field(description="Linear regression on the same inputs and days.")


class Tuned(BaseModel):
    components: int = Field(description="How many principal components the SVR uses.")
    c: float = Field(description="The penalty C.")
    gamma: float = Field(description="The kernel's γ.")
    epsilon: float = Field(description="The tube's ε, in the target's unit.")


class EvaporationResults(Results):
    target: str = Field(description="The column that is forecast.")
    features: list[str] = Field(description="The inputs, and then the derived features.")
    scores: Scores = Field(description="On measured training days, each forecast without its block in time.")
    forecast_scores: Scores | None = Field(description="On measurements in `forecast` that were not fitted.")
    forecast_coverage: float | None = Field(description="The share of those within their 90 % interval.")
    parameters: Tuned = Field(description="What the swarm chose.")
    eigenvalues: list[float] = Field(description="Of the features' correlation matrix.")
    variance_share: float = Field(description="The share of the variance in the kept components.")
    loadings: list[list[float]] = Field(description="Each feature's correlation with each kept component.")
    swarm_curve: list[float] = Field(description="The lowest cross-validated MSE, by iteration.")
    forecast_days: int = Field(description="How many rows of forecast.csv have a forecast.")
    days_out_of_range: int = Field(description="How many have an input outside the training range.")
    days_with_gaps: int = Field(description="How many have an input that was filled in.")


SOIL_EVAPORATION = Plugin(
    id="soil-evaporation",
    version="1.0",
    title="Forecast soil evaporation",
    description="Learns daily evaporation from weather and soil records, by PCA and a swarm-tuned SVM.",
    inputs=EvaporationInputs,
    results=EvaporationResults,
    files=(
        OutputFile("forecast.csv", CSV, "The table's rows with `predicted`, its 90 % interval and flags."),
        OutputFile("model.json", "application/json", "The fitted model, for a later run.", optional=True),
    ),
    run="downwind_models.soil_evaporation.run:run",
    example="downwind_models.soil_evaporation.example:winter",
)
