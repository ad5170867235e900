"""A site's picture of now, and what has changed in it since it was last sent."""

import json
from typing import NamedTuple

import numpy as np

from downwind.arrays import Records
from downwind.directory import Directory
from downwind.live.events import encode
from downwind.rollups.reader import Memo
from downwind.storage.database import Database
from downwind.storage.ledger import read_ledger
from downwind.zones import picture


class Update(NamedTuple):
    whole: bytes | None
    change: bytes | None


class ZoneFeed:
    """Used from one thread at a time."""

    def __init__(self, database: Database, site: int) -> None:
        self._database, self._site = database, site
        self._memo: Memo = {}
        self._sent: dict[float, Records] = {}
        self._settings: object = None

    def updates(self, directory: Directory, heights_m: dict[float, bool], now_ms: int) -> dict[float, Update]:
        """The events for each height. It maps to whether someone there needs the whole picture."""
        with self._database.read() as connection:
            directory = directory.at(connection, read_ledger(connection)[1])
            site = directory.sites[self._site]
            judged = picture.now(connection, site, directory, now_ms, self._memo)

        def event(cells: Records, removed: list[int], reset: bool) -> bytes:
            features = picture.features(cells, site, directory, now_ms)
            gone = json.dumps(list(map(str, removed)))
            return encode("zones", f'{{"reset":{json.dumps(reset)},"features":{features},"removed":{gone}}}')

        sent = self._sent if self._settings == site.settings else {}
        shown = {height_m: picture.at_height(judged, site, height_m) for height_m in heights_m}
        updates = {}
        for height_m, cells in shown.items():
            if height_m not in sent:
                whole = event(cells, [], True)
                updates[height_m] = Update(whole, whole)
                continue
            changed, removed = _difference(sent[height_m], cells)
            updates[height_m] = Update(
                event(cells, [], True) if heights_m[height_m] else None,
                event(changed, removed, False) if len(changed) or removed else None,
            )
        self._sent, self._settings = shown, site.settings
        return updates


def _difference(old: Records, new: Records) -> tuple[Records, list[int]]:
    old_ids, new_ids = picture.zone_ids(old), picture.zone_ids(new)
    _, in_old, in_new = np.intersect1d(old_ids, new_ids, assume_unique=True, return_indices=True)
    whole = np.dtype((np.void, new.itemsize))
    changed = np.ones(len(new), bool)
    changed[in_new] = old.view(whole)[in_old] != new.view(whole)[in_new]
    return new.compress(changed), np.delete(old_ids, in_old).tolist()
