"""A worker's lease on a run. A worker only leases entries and commits pages, so any number can share one run."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, bindparam, select

from webharvest.errors import StoreError
from webharvest.store import schema
from webharvest.store.database import Store, database_time
from webharvest.store.frontier import host_slots, queue
from webharvest.store.frontier.commit import QueueRules, commit, lock_for
from webharvest.store.frontier.inherited_fields import InheritedFields
from webharvest.store.frontier.outcome import Batch, Progress, SeedRedirect
from webharvest.store.run import Run, latest_runs
from webharvest.store.schema import RunState, runs, seed_redirects, workers

_RENEW = workers.update().where(workers.c.id == bindparam("me")).values(expires_at=bindparam("until"))
_WORKERS = select(workers).order_by(workers.c.id)
_SEED_REDIRECTS = select(seed_redirects).where(seed_redirects.c.id > bindparam("after")).order_by(seed_redirects.c.id)


class Worker:
    """Every method raises StoreError when the store fails; `register` then starts again."""

    def __init__(
        self, store: Store, run: int, lease_seconds: float, *, by_depth: bool, incremental: bool = False
    ) -> None:
        self._store = store
        self._run = run
        self._seconds = lease_seconds
        self._rules = QueueRules(by_depth, incremental)
        self._id = 0
        self._last_redirect = 0
        # All the run's live workers.
        self.worker_ids: Sequence[int] = ()
        # Whether the run has entries that are not done, here or with any other worker.
        self.run_is_open = True

    def register(self) -> None:
        """Takes a new lease, and gives back whatever an earlier one held."""
        with self._store.write(idle_limit=self._seconds / 2) as connection:
            now = database_time(connection)
            remove_workers(connection, workers.c.id == self._id, now)
            state = connection.execute(select(runs.c.state).where(runs.c.id == self._run)).scalar()
            self.run_is_open = state == RunState.CRAWLING
            if self.run_is_open:
                run, *earlier = latest_runs(connection, 2)
                inherited = self._inherited_fields(run, earlier)
                self._rules = self._rules._replace(inherited=inherited, keeps_pages=run.plan.archive != "none")
                insert = workers.insert().values(expires_at=now + self._seconds).returning(workers.c.id)
                self._id = connection.execute(insert).scalar_one()

    def commit(
        self, batch: Batch, waits: Mapping[str, float], released: Collection[str], wanted: Collection[str]
    ) -> Progress:
        """Renews the lease and writes the batch.

        `waits` says in how many seconds hosts may be asked again, `released` names the hosts that this worker is done
        with, and `wanted` those that it has requests for but no slot at.
        """
        with self._store.write(lock=lock_for(batch), idle_limit=self._seconds / 2) as connection:
            now = database_time(connection)
            if not connection.execute(_RENEW, {"me": self._id, "until": now + self._seconds}).rowcount:
                raise StoreError("this worker was silent for so long that its pages went to the others", passing=True)
            registered = connection.execute(_WORKERS).all()
            self.worker_ids = [worker.id for worker in registered if worker.expires_at >= now]
            progress = commit(connection, self._run, self._id, batch, self._rules)
            queue.mark_pending(connection, wanted)
            host_slots.postpone(connection, {host: now + wait for host, wait in waits.items()})
            if released:
                slots = schema.host_slots.c
                host_slots.release(connection, (slots.worker == self._id) & slots.host.in_(released), now)
            self.run_is_open = queue.is_open(connection)
        if len(self.worker_ids) < len(registered):
            # Leases change hands only under the exclusive lock, when no commit is under way.
            with self._store.write(idle_limit=self._seconds / 2) as connection:
                now = database_time(connection)
                remove_workers(connection, workers.c.expires_at < now, now)
        return progress

    def claim(
        self, named: Collection[str], more: int, avoid: Collection[str], request_for: host_slots.SlotRequests
    ) -> tuple[list[host_slots.SlotGrant], list[SeedRedirect]]:
        """Host slots with their entries, and the seed redirects that are new to this worker."""
        with self._store.write(lock=None, idle_limit=self._seconds / 2) as connection:
            now = database_time(connection)
            grants = host_slots.claim(
                connection, self._id, self.worker_ids, now, named=named, more=more, avoid=avoid, request_for=request_for
            )
            rows = connection.execute(_SEED_REDIRECTS, {"after": self._last_redirect}).all()
        self._last_redirect = max((row.id for row in rows), default=self._last_redirect)
        return grants, [SeedRedirect(*row[1:]) for row in rows]

    def leave(self) -> None:
        with self._store.write(idle_limit=self._seconds / 2) as connection:
            remove_workers(connection, workers.c.id == self._id, database_time(connection))

    def _inherited_fields(self, run: Run, earlier: Sequence[Run]) -> InheritedFields | None:
        if not run.plan.inherits_fields:
            return None
        remembers = any(last.plan.extraction_fingerprint == run.plan.extraction_fingerprint for last in earlier)
        return InheritedFields(run.id, remembers=remembers, incremental=self._rules.incremental)


def remove_workers(connection: Connection, which: ColumnElement[bool], now: float) -> None:
    """Ends workers' leases: their entries are queued again and their host slots are free."""
    connection.execute(workers.delete().where(which))
    present = select(workers.c.id)
    queue.requeue(connection, queue.LEASED & schema.frontier.c.worker.not_in(present))
    host_slots.release(connection, schema.host_slots.c.worker.not_in(present), now, wait=True)
