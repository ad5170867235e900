"""The stages that a reading passes, in order. It passes each of them once.

1. Decode. A transport turns its bytes into `Reading`s, and `batch.py` turns those, or a file, into rows.
2. Prepare. `preparing.py` gives each row its time and its identity. Live rows are prepared on the event
   loop, while the writer commits the batch before them.

`store` below takes the rest in one transaction, a site at a time:

3. Lay the gases out as the site has them. A gas that is new there gets a column.
4. Judge each reading by itself.
5. Drop the duplicates, and note who else has brought an imported reading.
6. Judge each reading among its neighbours, and its height by its flight. That may also change the verdicts
   on readings already stored.
7. Grade.
8. Store, with the copies that are kept for the track and for the wind.
9. Announce: to browsers through the ledger, and to features, such as alarms, through their hooks.

Only after the commit does a transport acknowledge the reading.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from downwind.base.arrays import Mask, Records, joined, split_by
from downwind.base.clock import DAWN_MS, DUSK_MS
from downwind.base.database.ledger import Kind
from downwind.pipeline import arrivals, saving, site_gases
from downwind.pipeline.batch import Batch
from downwind.pipeline.follower import Follower
from downwind.pipeline.grading import grade_judged, judge_alone
from downwind.pipeline.hooks import Hook, Stored, Writing
from downwind.registry.sites import Site
from downwind.store import completing, device_states, identity, other_gases, provenance
from downwind.store.rows import laid_out
from downwind_models.gas.grades import Status
from downwind_models.gas.quality import judge


def store(writing: Writing, batch: Batch, follower: Follower, hooks: Sequence[Hook]) -> Mask:
    """Returns which of the batch's rows were new."""
    new = np.zeros(len(batch.rows), bool)
    for number, indices in split_by(batch.rows["site"], np.arange(len(new))):
        rows = batch.rows.take(indices)  # a copy, so that the batch can be tried again if the commit fails
        writing = site_gases.note_arrived(writing, number, rows, batch.gas_list)
        site = writing.directory.sites[number]
        new[indices] = _store_site(
            writing, site, laid_out(rows, batch.gas_list, site.gas_list), batch, follower, hooks
        )
    device_states.save(writing.transaction.connection, writing.states, np.unique(batch.rows["device"]))
    batch.on_sent()
    return new


def _store_site(
    writing: Writing, site: Site, rows: Records, batch: Batch, follower: Follower, hooks: Sequence[Hook]
) -> Mask:
    transaction, directory, states, now_ms = writing
    connection = transaction.connection

    rows["server_behind_ms"] = arrivals.server_behind_ms(writing, site.number, rows)
    other_gases.flag(rows, batch.leftovers.gases, directory)
    judge_alone(rows, site, directory)

    held_ms = arrivals.waited_ms(states, rows)
    grade_copies = partial(grade_judged, site=site, directory=directory)
    new, aliased, repeat_ms, behind = identity.find_new(
        connection, site, rows, states.take(rows["device"]), grade_copies, retry=batch.attempts > 1
    )
    wind_ms = arrivals.wind_times_ms(states, rows)[new]
    arrivals.note_heard(writing, rows, aliased)
    rows["waited_ms"] = np.maximum(held_ms, repeat_ms)
    brought, is_copy = rows, behind >= 0
    rows, duplicates = (rows, rows[:0]) if new.all() else (rows.compress(new), rows.compress(~new))
    completes, completed = completing.remove_incomplete(transaction, site, rows, states["newest_ms"])
    if len(completed):
        follower.forget(site.number, DAWN_MS, DUSK_MS)
    if batch.import_id:
        met = joined([brought.compress(is_copy), completed], rows.dtype)
        provenance.list_brought(connection, batch.import_id, site.number, brought, met)
    elif is_copy.any():
        provenance.hold_in_reserve(connection, grade_copies(brought.compress(is_copy)), behind[is_copy])

    if len(rows):
        flights = follower.takeoffs.follow(connection, site, states["newest_ms"], rows)
        followed = follower.follow(connection, site, directory.fleet_of(site), states["newest_ms"], rows)
        judge.add(rows, followed.findings)

        grade_judged(rows, site, directory)

        compact, minutes = saving.save(writing, site, rows, wind_ms, followed)
        follower.remember(followed.together, site, states["newest_ms"])
        paced_devices, their_first_ms = arrivals.note_latest(writing, rows, followed.together)
        if followed.to_read:
            minutes = np.append(minutes, saving.judge_again(writing, site, followed.to_read))
        for flight in flights:
            minutes = np.append(minutes, saving.judge_again(writing, site, [flight]))
            follower.forget_device(site.number, flight.device)

        transaction.announce(
            site.number, Kind.READINGS, now_ms, int(minutes.min()), int(minutes.max()), len(rows)
        )
        faulty = followed.failing | (rows["sent_status"] == Status.FAULT.value)
        for hook in hooks:
            hook.on_stored(writing, Stored(site, compact, faulty, paced_devices, their_first_ms))

    if len(duplicates):
        arrivals.note_duplicates(writing, duplicates)
    new[new] = ~completes  # a reading that completes a stored one adds none
    return new
