from django.dispatch import Signal

# Sent with `parameter` before it is deleted, merged away or converted, and for the preview of that.
# A receiver only reads. It returns a list of querysets of the rows that depend on the parameter without
# a foreign key to it, such as models that take it as an input. They are archived until an undo.
parameter_retiring = Signal()

# Sent with `source` and `target` before one station is merged into the other. A receiver only reads. It
# returns the unsaved objects that `target` inherits, which the merge creates and its undo deletes.
stations_merging = Signal()

# Sent with `keys`, a list of the `SeriesKey`s whose days were added, changed or removed. It is sent in
# the transaction that publishes the change, so a receiver must only enqueue jobs.
series_changed = Signal()

# Sent without arguments when input forecasts were added, changed or removed. It is sent in the transaction
# that stores the change, so a receiver must only enqueue jobs.
input_forecasts_changed = Signal()

# Sent with `batch` and `station_ids`, the stations whose series or input forecasts its undo changed. It is
# sent in the transaction of the undo.
batch_undone = Signal()

# Sent with `batch` and `delivery_ids` when compaction has merged those batches into that one, in its
# transaction. They are deleted afterwards, with the rows that still refer to them.
deliveries_merged = Signal()
