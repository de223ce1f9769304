"""Single readings by range of time: their chart, their API, and how long they were under a threshold."""
