"""How another network would grade a site's latest readings."""

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from downwind.clock import DAWN_MS, DUSK_MS
from downwind.grading.network import Network
from downwind.readings import track
from downwind.sites.site import Site
from downwind_models.gas.grades import GRADE_NAMES, Grade

MOST_READINGS = 100_000


class Comparison(BaseModel):
    active: str
    candidate: str
    readings: int = Field(description=f"The site's latest, up to {MOST_READINGS:,}")
    grades: list[str] = Field(description="The order of the matrix's rows and columns")
    matrix: list[list[int]] = Field(description="Rows by the active network's grade, columns by the other's")
    milder: int
    worse: int
    newly_safe: int = Field(description="Readings that only the candidate calls safe")


def compare(connection: Connection, site: Site, candidate: Network) -> Comparison:
    rows, _ = track.newest(connection, site.number, DAWN_MS, DUSK_MS, MOST_READINGS)
    old, new = (each.grader.grade(rows["ppm"], rows["status"]).grade for each in (site.network, candidate))
    size = len(Grade)
    matrix = np.bincount(old * size + new, minlength=size * size).reshape(size, size)
    return Comparison(
        active=site.network.id,
        candidate=candidate.id,
        readings=len(rows),
        grades=list(GRADE_NAMES),
        matrix=matrix.tolist(),
        milder=int(np.tril(matrix, -1).sum()),
        worse=int(np.triu(matrix, 1).sum()),
        newly_safe=int(matrix[Grade.SAFE + 1 :, Grade.SAFE].sum()),
    )
