"""A source and alert rules that keep working while an installation is loaded or broken."""

import json
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import requests

from tests.support.deployment import execute_sql
from tests.support.http_server import Reply, run_http_server
from tests.support.services import wait_until

VARIABLES = {"WATERQUALITY_OUTBOUND_ALLOW": "127.0.0.1"}  # that the stack needs
NORMAL_VALUE, THRESHOLD, HIGH_VALUE = 20, 25, 26  # temperatures, so that no forecast follows
PULL_SECONDS = 1


class LiveFeed:
    """A file on a loopback server. Each new reading in it starts or ends an alert, which a webhook receives.

    Each station has its own rule and takes two readings, so that no message is held back for a digest.
    """

    def __init__(self, stack, server, station_count):
        self.stack, self.server = stack, server
        self.codes = [f"feed-{index}" for index in range(station_count)]
        first_time = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
        self.readings = [(code, first_time, NORMAL_VALUE) for code in self.codes]
        self.expected_events = []
        server.routes |= {"/readings.csv": self._format_csv, "/hook": Reply()}
        url = f"{server.url}/readings.csv"
        self.source_id = self._create_object("sources/", kind="url", url=url, interval_minutes=1)
        wait_until(self._get_stored_readings)
        rule = {"kind": "observed", "parameter": "T", "direction": "above", "threshold": THRESHOLD}
        for code in self.codes:
            self._create_object("alert-rules/", **rule, stations=[code], webhook_url=f"{server.url}/hook")

    def publish_reading(self):
        """Add a reading to the file. This needs nothing of the stack, so it also works during an outage."""
        is_recovery, index = divmod(len(self.expected_events), len(self.codes))
        assert is_recovery <= 1, "station_count is too small"
        time = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=1 + is_recovery)
        self.readings.append((self.codes[index], time, NORMAL_VALUE if is_recovery else HIGH_VALUE))
        self.expected_events.append((self.codes[index], "ended" if is_recovery else "started"))

    def assert_delivered_once(self):
        """Wait for the last message, then check that every reading and every event arrived exactly once."""
        wait_until(lambda: len(self._get_received_events()) >= len(self.expected_events))
        assert _group_by_station(self._get_received_events()) == _group_by_station(self.expected_events)
        expected_rows = [(code, int(time.timestamp()), value) for code, time, value in self.readings]
        assert sorted(self._get_stored_readings()) == sorted(expected_rows)
        assert self.stack.query_scalar("SELECT error_code FROM sources_source") == ""
        failed_jobs = "SELECT kind, error FROM jobs_job WHERE is_automatic AND status = 'failed'"
        assert execute_sql(self.stack.installation, failed_jobs) == []

    def request_pulls(self, stop_event):
        """Pull more often than the shortest interval of a source allows."""
        url = f"{self.stack.address}/api/v1/sources/{self.source_id}/pull/"
        with requests.Session() as client:
            client.trust_env, client.headers = False, self.stack.api.headers
            while not stop_event.wait(PULL_SECONDS):
                with suppress(requests.RequestException):  # a test may have killed the server
                    client.post(url, timeout=60)

    def _create_object(self, path, **fields):
        response = self.stack.api.post(f"{self.stack.address}/api/v1/{path}", json=fields)
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def _format_csv(self, request):
        rows = (f"{code},{time.isoformat()},T,{value},°C\n" for code, time, value in list(self.readings))
        return "station,date,parameter,value,unit\n" + "".join(rows)

    def _get_stored_readings(self):
        return execute_sql(
            self.stack.installation,
            "SELECT code, time, value FROM measurements_measurement "
            "JOIN stations_station AS station ON station.id = station_id WHERE code LIKE 'feed-%'",
        )

    def _get_received_events(self):
        """A message that a killed worker was sending is repeated with the same id, as documented."""
        hook_requests = (request for request in list(self.server.requests) if request.path == "/hook")
        bodies = {request.headers["webhook-id"]: json.loads(request.body) for request in hook_requests}
        return [(alert["station"], alert["event"]) for body in bodies.values() for alert in body["alerts"]]


def _group_by_station(events):
    names = defaultdict(list)
    for code, name in events:
        names[code].append(name)
    return dict(names)


@contextmanager
def run_live_feed(stack, station_count):
    """The feed can publish twice `station_count` readings."""
    with run_http_server() as server:
        feed, stop_event = LiveFeed(stack, server, station_count), threading.Event()
        thread = threading.Thread(target=feed.request_pulls, args=[stop_event])
        thread.start()
        try:
            yield feed
        finally:
            stop_event.set()
            thread.join()
