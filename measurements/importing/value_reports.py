"""The part of an import's report that describes its values and their effect on the stored ones."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from core.common.export import Row, generate_csv_chunks
from measurements.importing.matching import Match
from measurements.importing.report_types import ImportReport, Plot, ValueRow
from measurements.importing.reports import MAX_EXAMPLES
from measurements.models import IMPOSSIBLE
from measurements.parsing.frames import partition_by_station
from measurements.parsing.types import ParseResult
from measurements.qc.messages import describe_flag_counts
from measurements.store.diff import CONFLICT
from measurements.timestamps import DAY_SECONDS, format_iso_time

CHANGE_COLUMNS = (
    *("station", "date", "parameter", "depth"),
    *("stored", "new", "unit", "stored_flag", "new_flag", "outcome"),
)
MAX_PLOTS = 4
MAX_PLOT_POINTS = 600


@dataclass
class MatchedValues:
    reading: ParseResult
    match: Match

    def describe_values(self) -> ImportReport:
        match, parameter_count = self.match, len(self.match.parameters)
        value_counts, flagged_counts = np.zeros((2, parameter_count), np.int64)
        non_detect_count, times = 0, []
        flagged: list[ValueRow] = []
        for part in self.reading.parts:
            parameter, is_flagged = part["parameter"].to_numpy(), self._find_flagged(part)
            value_counts += np.bincount(parameter, minlength=parameter_count)
            flagged_counts += np.bincount(parameter[is_flagged], minlength=parameter_count)
            non_detect_count += int((part["qualifier"] == "<").sum())
            times += [int(part["time"].min()), int(part["time"].max())] if len(part) else []
            if len(positions := np.flatnonzero(is_flagged)[: MAX_EXAMPLES - len(flagged)]):
                flagged += self.iterate_rows(part.iloc[positions])
        new_codes = {row.code for row in match.new_parameters}
        stations = list({station.code: station for station in match.stations}.values())
        return {
            "counts": {
                "flagged": int(flagged_counts.sum()),
                "non_detects": non_detect_count,
                "stations": len(stations),
                "new_stations": len(match.new_stations),
            },
            "first_day": str(np.datetime64(min(times) // DAY_SECONDS, "D")),
            "last_day": str(np.datetime64(max(times) // DAY_SECONDS, "D")),
            "stations": [{"code": station.code, "name": station.name} for station in stations[:MAX_EXAMPLES]],
            "parameters": [
                {
                    "code": row.code,
                    "name": str(row),
                    "unit": row.unit,
                    "count": count,
                    "new": row.code in new_codes,
                }
                for row, count in zip(match.parameters, value_counts.tolist(), strict=True)
            ],
            "flagged": [{**row, "flag": row["flag"] or IMPOSSIBLE} for row in flagged],
            "plot": self._sample_values(value_counts, value_counts - flagged_counts),
        }

    def describe_aliases(self) -> list[str]:
        match = self.match
        pairs = [(alias.code, match.stations[index].code) for index, alias in match.station_aliases.items()]
        pairs += [(alias.code, alias.parameter.code) for alias in match.parameter_aliases.values()]
        message = _("“%(alias)s” is a former code of %(code)s, which takes its values.")
        return [message % {"alias": alias, "code": code} for alias, code in pairs[:MAX_EXAMPLES]]

    def iterate_rows(self, values: pd.DataFrame, times: pd.Series | None = None) -> Iterator[ValueRow]:
        """`times` are the stored ones, as the store may assign a reading to autumn's repeated hour."""
        cells = self.match.build_frame(values)
        columns = [values["station"], values["parameter"], cells["time"] if times is None else times]
        columns += [cells[name] for name in ("clock", "depth", "qualifier", "value", "flag")]
        for station_index, parameter_index, time, clock, depth, qualifier, value, flag in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            station, parameter = self.match.stations[station_index], self.match.parameters[parameter_index]
            yield {
                "station": station.code,
                "date": format_iso_time(time, clock, station.zone),
                "parameter": parameter.code,
                "depth": None if math.isnan(depth) else depth,
                "value": f"{qualifier}{value:.12g}",
                "unit": parameter.unit,
                "flag": flag,
            }

    def _find_flagged(self, part: pd.DataFrame) -> NDArray[np.bool_]:
        """Return which values the file flags, or are outside their parameter's possible range."""
        parameter, value = part["parameter"].to_numpy(), self.match.convert_units(part)
        minimum, maximum = np.array([row.possible_range for row in self.match.parameters]).T
        has_file_flag = ~part["flag"].isin(["", IMPOSSIBLE]).to_numpy()
        return np.asarray(has_file_flag | (value < minimum[parameter]) | (value > maximum[parameter]))

    def _sample_values(self, value_counts: NDArray[np.int64], usable_counts: NDArray[np.int64]) -> list[Plot]:
        """Return plot data for dissolved oxygen and the other parameters with the most values."""
        parameters, seen_counts = self.match.parameters, np.zeros_like(usable_counts)
        ranking = sorted(range(len(parameters)), key=lambda i: (parameters[i].code != "DO", -value_counts[i]))
        plots = {
            i: Plot(parameter=parameters[i].code, x=[], y=[]) for i in ranking[:MAX_PLOTS] if usable_counts[i]
        }
        for part in self.reading.parts:
            is_usable, value = ~self._find_flagged(part), self.match.convert_units(part)
            for index, plot in plots.items():
                positions = np.flatnonzero((part["parameter"].to_numpy() == index) & is_usable)
                step = math.ceil(usable_counts[index] / MAX_PLOT_POINTS)
                sample = positions[-seen_counts[index] % step :: step]
                seen_counts[index] += len(positions)
                times = part["time"].to_numpy()[sample].astype("datetime64[s]")
                plot["x"] += np.datetime_as_string(times, "m").tolist()
                plot["y"] += value[sample].tolist()
        return list(plots.values())


class ChangeLog:
    """Collects the changed, conflicting and flagged values that the store reports, a chunk at a time."""

    def __init__(self, values: MatchedValues) -> None:
        self.values = values
        self._partition = pd.DataFrame()  # the rows of `values.reading` that the store has at present
        self._finished_count = 0  # of the rows in earlier partitions
        self.examples: ImportReport = {"changes": [], "conflicts": []}
        self.csv_chunks: list[str] = []
        self._qc_counts: Counter[str] = Counter()
        self._flagged_count = 0  # of the file's own values, as the net change that the tests make
        self._flagged_examples: list[ValueRow] = []

    def iter_frames(self) -> Iterator[pd.DataFrame]:
        """Yield the values as the store takes them. The listeners refer to the frame last yielded."""
        match = self.values.match
        for partition in partition_by_station(self.values.reading.parts, match.get_station_ids()):
            self._partition = partition
            yield match.build_frame(self._partition)
            self._finished_count += len(self._partition)

    def compute_progress(self, frame_fraction: float) -> float:
        """Return the fraction done of all the values, from that of the frame last yielded."""
        return (
            self._finished_count + frame_fraction * len(self._partition)
        ) / self.values.reading.parts.row_count

    def add_flagged(self, rows: pd.DataFrame) -> None:
        """A `store.incoming.FlagListener`."""
        self._qc_counts.update(rows["flag"])
        incoming = rows[rows["id"] == 0]
        had_flag = self._partition["flag"].iloc[incoming.index].to_numpy() != ""
        self._flagged_count += int((incoming["flag"] != "").sum() - had_flag.sum())
        flagged = incoming[~had_flag][: MAX_EXAMPLES - len(self._flagged_examples)]
        examples = self.values.iterate_rows(self._partition.iloc[flagged.index], flagged["time"])
        for row, flag in zip(examples, flagged["flag"], strict=True):
            self._flagged_examples.append({**row, "flag": flag})

    def report_flags(self, report: ImportReport) -> None:
        """Add the results of quality control to a report that has those of `describe_values`."""
        report["counts"]["flagged"] += self._flagged_count
        report["flagged"] = [*report["flagged"], *self._flagged_examples][:MAX_EXAMPLES]
        report["qc_counts"] = dict(self._qc_counts)
        report["notes"] = [*describe_flag_counts(self._qc_counts), *report["notes"]]

    def add_replaced(self, replaced: pd.DataFrame) -> None:
        chunks = generate_csv_chunks(CHANGE_COLUMNS, self._iterate_csv_rows(replaced))
        header = next(chunks)
        self.csv_chunks += chunks if self.csv_chunks else [header, *chunks]

    def _iterate_csv_rows(self, replaced: pd.DataFrame) -> Iterator[Row]:
        rows = self.values.iterate_rows(self._partition.iloc[replaced.index], replaced["time"])
        stored_rows = replaced[["outcome", "before", "flag"]].to_numpy().tolist()
        for row, (outcome, before, stored_flag) in zip(rows, stored_rows, strict=True):
            examples = self.examples["conflicts"] if outcome == CONFLICT else self.examples["changes"]
            if len(examples) < MAX_EXAMPLES:
                examples.append({**row, "before": before, "stored_flag": stored_flag})
            yield (
                *(row["station"], row["date"], row["parameter"], row["depth"]),
                *(_to_cell(before), _to_cell(row["value"]), row["unit"], stored_flag, row["flag"]),
                "conflict" if outcome == CONFLICT else "changed",
            )


def _to_cell(text: str) -> float | str:
    """Return a plain number as a float, so that the CSV writer does not escape its minus sign."""
    try:
        return float(text)
    except ValueError:
        return text
