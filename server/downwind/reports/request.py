"""What a report is asked to cover."""

from typing import Annotated, Self

from pydantic import AwareDatetime, Field, StringConstraints, model_validator

from downwind.clock import DAWN_MS, DUSK_MS, to_ms
from downwind.fields import Strict
from downwind.text.catalogue import Language


class ReportRequest(Strict):
    start: AwareDatetime | None = Field(
        None, alias="from", description="Included; else from the first reading"
    )
    end: AwareDatetime | None = Field(None, alias="to", description="Included; else up to the last one")
    language: Language = "en"
    remarks: Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)] = Field(
        "", description="For the team that takes over; printed as written"
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError("from is later than to")
        return self

    @property
    def period(self) -> tuple[int, int]:
        from_ms = to_ms(self.start) if self.start else DAWN_MS
        to = to_ms(self.end) + 1 if self.end else DUSK_MS
        return min(max(from_ms, DAWN_MS), DUSK_MS - 1), max(min(to, DUSK_MS), DAWN_MS + 1)
