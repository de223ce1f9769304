"""Random sequences of users' actions, checked against `ReferenceModel` after each action."""

import copy
import csv
import io
import itertools
import random
from datetime import UTC, datetime

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import transaction

from core.common.exceptions import DomainError
from measurements import jobs, maintenance, services, store
from measurements.models import BatchState, ImportBatch, Measurement, Series
from measurements.selectors import get_open_conflicts
from measurements.store.batches import ignore_progress
from stations.models import Station
from stations.zones import parse_zone
from tests.measurements.reference_model import ReferenceModel
from waterquality.database import backups

CODES = ["A", "B", "C"]
ZONES = ["UTC", "Europe/Berlin", "+03:00"]
# Berlin skips 02:30 on that day, and its UTC time is then that of 03:30.
TIMES = ["2024-01-15", "2024-01-15T23:30", "2024-03-31T02:30", "2024-03-31T03:30"]
SAMPLES = [(time, "EC") for time in TIMES] + [(TIMES[0], "SS")]
ACTION_WEIGHTS = {
    "import_file": 9,
    "correct_value": 3,
    "toggle_flag": 3,
    "rescale_values": 1,
    "remove_values": 1,
    "settle_conflict": 2,
    "merge_stations": 1,
    "change_zone": 2,
    "undo_batch": 7,
}
_file_numbers = itertools.count()


def make_path(suffix):
    return settings.DATA_DIR / f"state-machine-{next(_file_numbers)}{suffix}"


def back_up():
    backups.create_backup(path := make_path(".sqlite3"), ignore_progress)
    return path


def import_text(text):
    (path := make_path(".csv")).write_text(text, "utf-8")
    call_command("import_measurements", str(path), stdout=io.StringIO(), stderr=io.StringIO())


def export_text():
    call_command("export_measurements", stdout=(output := io.StringIO()))
    return output.getvalue()


def load_series():
    rows = Series.objects.values_list("station__code", "parameter__code", "layer", "packed")
    return {row[:3]: bytes(row[3]) for row in rows}


def format_time(time, zone):
    if "T" not in time:
        return time
    zone = parse_zone(zone)
    return datetime.fromisoformat(time).replace(tzinfo=zone).astimezone(UTC).astimezone(zone).isoformat()


class StateMachine:
    def __init__(self, seed):
        self.random, self.log = random.Random(seed), []
        self.model = ReferenceModel({code: self.random.choice(ZONES) for code in CODES})
        Station.objects.bulk_create(
            Station(code=code, time_zone=zone) for code, zone in self.model.zones.items()
        )

    def run_steps(self, step_count):
        for action in self.random.choices(list(ACTION_WEIGHTS), list(ACTION_WEIGHTS.values()), k=step_count):
            self.log.append((action, getattr(self, action)()))
            self.check_state()

    def check_state(self):
        model = self.model
        expected = [
            (code, format_time(time, model.zones[code]), parameter, value, flag)
            for code, (time, parameter) in model.get_keys()
            for value, flag in model.get_current((code, (time, parameter)))[1].values()
        ]
        actual = [
            (row["station"], row["date"], row["parameter"], float(row["value"]), row["flag"])
            for row in csv.DictReader(io.StringIO(export_text()))
        ]
        assert sorted(actual) == sorted(expected), (set(actual) ^ set(expected), self.log)
        conflicts = [
            model.get_candidates(key)[0].values for key in model.get_keys() if model.has_conflict(key)
        ]
        open_values = get_open_conflicts().values_list("value", flat=True)
        assert sorted(open_values) == sorted(itertools.chain(*conflicts)), self.log
        usable_count = sum(not flag for *_cells, flag in expected)
        assert sum(Series.objects.values_list("count", flat=True)) == usable_count, self.log

    def get_station_codes(self):
        return [code for code in CODES if self.model.resolve_code(code) == code]

    def select_rows(self, key):
        code, (time, parameter) = key
        zone = parse_zone(self.model.zones[code] if "T" in time else "UTC")
        reading = datetime.fromisoformat(time).replace(tzinfo=zone)
        is_skipped = reading.astimezone(UTC).astimezone(zone).hour != reading.hour
        return Measurement.objects.filter(
            station__code=code,
            parameter__code=parameter,
            time=reading.timestamp(),
            time_anomaly=int(is_skipped),
        )

    def import_file(self):
        code, lines, delivered = self.random.choice(CODES), ["station,date,parameter,value,unit"], {}
        for sample in self.random.sample(SAMPLES, self.random.randint(2, 4)):
            delivered[sample] = self.random.choice([[100], [100], [100], [200], [300], [100, 200]])
            unit = "µS/cm" if sample[1] == "EC" else "mg/L"
            lines += [f"{code},{sample[0]},{sample[1]},{value},{unit}" for value in delivered[sample]]
        import_text("\n".join(lines) + "\n" * (1 + len(self.log)))  # no two files have the same bytes
        batch = ImportBatch.objects.latest("pk").pk
        for sample, values in delivered.items():
            self.model.deliver(batch, code, sample, values)
        return batch, code, delivered

    def edit_value(self, build_edit):
        choices = []
        for key in self.model.get_keys():
            delivery, results = self.model.get_current(key)
            # Equal replicates cannot be told apart.
            choices += [
                (key, delivery, *item)
                for item in results.items()
                if list(results.values()).count(item[1]) == 1
            ]
        if not choices:
            return None
        key, delivery, index, (value, flag) = self.random.choice(choices)
        row = self.select_rows(key).current().get(value=value, flag=flag)
        action, new_value, new_flag = build_edit(value, flag)
        batch = services.correct_value(
            row, services.EnteredValue(new_value), new_flag or "checked", flagged=bool(new_flag), user=None
        )
        delivery.edits.append((batch.pk, index, action, new_value if action == "value" else new_flag))
        return batch.pk, key, value, new_value, new_flag

    def correct_value(self):
        return self.edit_value(
            lambda value, flag: (
                "value",
                self.random.choice([n for n in (200, 300, 400) if n != value]),
                flag,
            )
        )

    def toggle_flag(self):
        return self.edit_value(lambda value, flag: ("flag", value, "" if flag else "fouled"))

    def edit_range(self, operation_type, action, **arguments):
        code, day = self.random.choice(self.get_station_codes()), self.random.choice(TIMES)[:10]
        keys = [
            key
            for key in self.model.get_keys()
            if key[0] == code and key[1][0][:10] == day and key[1][1] == "EC"
        ]
        targets = [
            (delivery, index) for delivery, results in map(self.model.get_current, keys) for index in results
        ]
        operation = operation_type(station=code, parameter="EC", since=day, until=day, **arguments)
        if not targets:
            with pytest.raises(DomainError, match="no such values"):
                maintenance.preview_operation(operation)
            return None
        batch = maintenance.apply_operation(operation, "test", None)
        assert batch.report["value_count"] == len(targets)
        for delivery, index in targets:
            delivery.edits.append((batch.pk, index, action, arguments.get("factor")))
        return batch.pk, operation

    def rescale_values(self):
        return self.edit_range(maintenance.RescaleValues, "rescale", factor=0.5)

    def remove_values(self):
        return self.edit_range(maintenance.RemoveValues, "remove")

    def settle_conflict(self):
        if not (keys := list(filter(self.model.has_conflict, self.model.get_keys()))):
            return None
        key, accept = self.random.choice(keys), self.random.random() < 0.5
        batch = services.decide_conflicts(
            get_open_conflicts().filter(pk__in=self.select_rows(key)), accept, None
        )
        self.model.settle_conflict(batch.pk, key, accept)
        return batch.pk, key, accept

    def merge_stations(self):
        if len(codes := self.get_station_codes()) < 2:
            return None
        source, target = self.random.sample(codes, 2)
        batch = maintenance.apply_operation(maintenance.MergeStations(source, target), "test", None)
        self.model.merges[batch.pk] = source, target
        return batch.pk, source, target

    def change_zone(self):
        code, zone = self.random.choice(self.get_station_codes()), self.random.choice(ZONES)
        with store.acquire_write_lock(), transaction.atomic():
            jobs.change_zone(Station.objects.get(code=code), zone)
        self.model.zones[code] = zone
        return code, zone

    def undo_batch(self):
        if not (batches := list(ImportBatch.objects.filter(state=BatchState.PUBLISHED).order_by("pk"))):
            return None
        batch = self.random.choice(batches)
        merge = self.model.merges.get(batch.pk)
        if merge and self.model.resolve_code(merge[1]) != merge[1]:  # its target has been merged since
            with pytest.raises(DomainError, match="first"):
                store.undo_batch(batch)
            return None
        store.undo_batch(batch)
        self.model.undone.add(batch.pk)
        return batch.pk


def run_state_machine(seed, step_count):
    """Call on an empty database. Prints the actions that took effect."""
    empty = back_up()
    machine = StateMachine(seed)
    machine.run_steps(step_count // 2)
    backup, model_at_backup = back_up(), copy.deepcopy(machine.model)
    machine.run_steps(step_count // 4)

    exported, series = export_text(), load_series()
    backups.restore_backup(empty, True, ignore_progress)
    import_text(exported)
    assert sorted(export_text().splitlines()) == sorted(exported.splitlines())
    assert load_series() == series

    backups.restore_backup(backup, True, ignore_progress)
    machine.model = model_at_backup
    machine.check_state()
    machine.run_steps(step_count // 4)
    print(*sorted({action for action, result in machine.log if result}))
