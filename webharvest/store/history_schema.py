"""The tables that finalizing a run writes: the changes of the records, and the schedule of visits.

Import `metadata` from here to get every table of the store.
"""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Table, Text, text

from webharvest.store.schema import Serial, partial_index
from webharvest.store.schema import metadata as metadata
from webharvest.store.schema import records as records

changes = Table(
    "changes",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("run", Integer, nullable=False, index=True),
    Column("row", LargeBinary, nullable=False),  # a JSON array of six texts: the columns of changes.tsv
    Column("record", LargeBinary),  # the key in `records`, for a change to a record
)

# The versions that records had before their current one, or before they were removed.
past_records = Table(
    "past_records",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("label", LargeBinary, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Column("since", Double, nullable=False),
    Column("until", Double, nullable=False, index=True),
    Column("key", LargeBinary, index=True),
)

run_changes = Table(
    "run_changes",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("changes", LargeBinary, nullable=False),  # a RunChanges, as JSON
)

# What `scrapy reextract` needs to repeat a run. See store/archive/runs.py.
run_checks = Table(
    "run_checks",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("finalized_at", Double, nullable=False),
    Column("accepted", LargeBinary, nullable=False),  # JSON: the ids that the user had accepted; null for all
    Column("checked", LargeBinary, nullable=False),
)

# One row, once a webhook is in use: what has been delivered. All later changes are still to send.
outbox = Table(
    "outbox",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("batches", Integer, nullable=False),  # of that run, delivered so far
    Column("last_change", BigInteger, nullable=False),  # the id of the last one delivered
)

# The digests of alerts that some address has not taken yet.
alert_messages = Table(
    "alert_messages",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("variable", Text, nullable=False),  # the environment variable with the addresses
    Column("message", LargeBinary, nullable=False),  # JSON: the title and the body
    Column("sent", LargeBinary, nullable=False),  # JSON: how many parts each address has taken, by its digest
)

# The problems whose beginning an alert has reported, and not yet their end.
alerted_problems = Table(
    "alerted_problems",
    metadata,
    Column("variable", Text, primary_key=True),
    Column("problems", LargeBinary, nullable=False),  # JSON list of alerts.problems.Problem
)

# Each visit's state at the last finalized run, and what is known of how often it changes.
visit_history = Table(
    "visit_history",
    metadata,
    Column("visit", LargeBinary, primary_key=True),
    Column("had_results", Boolean, nullable=False, server_default=text("false")),
    Column("position", BigInteger),  # as in `visits`
    Column("left_at", Double),  # since when it is not live
    Column("digest", BigInteger),  # of its items, whatever their order and volatile fields
    Column("changed_run", Integer),  # the run whose check last found a change
    Column("changed_at", Double),
    Column("changes", Integer, nullable=False, server_default="0"),
    Column("scrolled", Double),  # the share of its entries that left with that change
    Column("failures", Integer, nullable=False, server_default="0"),  # in a row
    Column("seen_at", Double),  # the last check that `estimate` includes
    Column("estimate", LargeBinary),  # a revisit.change_rate.ChangeRate, packed
    Column("rate", Double),  # the estimate's, rounded
    Column("wait", Double),  # the interval chosen, and the name of the revisit.policy.Reason for it
    Column("reason", Text),
    partial_index("visit_history_left", "left_at", where="left_at > 0"),
)

# Small states of the revisit policy, as JSON: a site's change rate, a budget, the time of day of changes.
policy_states = Table(
    "policy_states",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("state", LargeBinary, nullable=False),
)

# The pages of lists that run over several. A list is named by the URL of its first page.
list_pages = Table(
    "list_pages",
    metadata,
    Column("visit", LargeBinary, primary_key=True),
    Column("list", Text, nullable=False),
    Column("part", Integer, nullable=False),  # 0 for the first page
)

# Keys of records and of visits that left a page of a list, and may only have shifted to another of its pages.
held_keys = Table(
    "held_keys", metadata, Column("key", LargeBinary, primary_key=True), Column("list", Text, nullable=False)
)

# How often a <page>'s fields, rows and follows have had a value, as a JSON list of revisit.drift.FillRate.
fill_rates = Table(
    "fill_rates",
    metadata,
    Column("host", Text, primary_key=True),
    Column("rule", Text, primary_key=True),
    Column("rates", LargeBinary, nullable=False),
)

# The visits on which an alarm stands. They keep their last good results.
alarmed_visits = Table(
    "alarmed_visits",
    metadata,
    Column("visit", LargeBinary, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("field", Text, primary_key=True),
)

# The ids of the alarms and error pages that the user has accepted.
accepted = Table("accepted", metadata, Column("id", Text, primary_key=True))
