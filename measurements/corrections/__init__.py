"""The pages and the job through which an admin runs the operations of `measurements.maintenance`."""
