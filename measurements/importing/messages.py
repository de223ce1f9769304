"""The words for what parsing found."""

from django.utils.translation import gettext_lazy as _

from measurements.parsing.types import CodeAnswer, Message

_MESSAGES = {
    # A file that cannot be read
    "empty": _("%(file)s is empty."),
    "damaged": _(
        "%(file)s is damaged, locked with a password, or not a workbook or an archive that can be read."
    ),
    "not_a_table": _(
        "%(file)s is not a table. CSV, text, xlsx, xls and ods are read, also zipped or gzipped."
    ),
    "open_quote": _("%(file)s has a quotation mark that is never closed, in row %(row)s."),
    "too_large": _("The files are larger than %(most)s MB once unpacked. Import them in parts."),
    "too_many_files": _("There are more than %(most)s files. Import them in parts."),
    "too_many_cells": _(
        "The files have more than %(most)s cells or %(columns)s columns. Import them in parts."
    ),
    "workbook_too_large": _(
        "%(file)s spans more than %(most)s cells, or is damaged. Delete stray cells far from the table, "
        "or save it as CSV."
    ),
    "too_many_stations": _("The files name more than %(most)s stations. Is the right column the station?"),
    "too_many_parameters": _(
        "The file has more than %(most)s different parameters and units. Is the right column the parameter?"
    ),
    "cell_too_long": _("%(file)s has a cell of more than %(most)s characters. Shorten or delete it."),
    "truncated": _(
        "%(file)s is incomplete: its last line says that the service cut the download short. "
        "Download it again, or in smaller parts."
    ),
    # Why no value was read
    "only_other_media": _(
        "%(file)s holds no usable result of surface water: "
        "its samples are of another medium, as in %(example)s."
    ),
    "only_controls": _(
        "%(file)s holds no usable routine result: its samples are for quality control, as in %(example)s."
    ),
    "year_only": _("%(file)s gives only a year for its values, with no month or day. Add a column of dates."),
    "unknown_unit": _("“%(label)s” in %(file)s is in a unit or on a basis that cannot be converted."),
    "unnamed_values": _("Nothing in %(file)s says which parameter the values under “%(label)s” belong to."),
    "no_table": _("No header row that names a date, a station or a parameter was found in %(file)s."),
    "no_rows": _("The files have a header but no rows of results."),
    "station_list": _("The files list stations, with no dated results. Import them as a list of stations."),
    "all_left_out": _(
        "Every result in %(file)s was left out. The commonest reason: %(reason)s (%(example)s)."
    ),
    # What must be settled
    "duplicate_columns": _(
        "The columns “%(other)s” and “%(label)s” in %(file)s both give %(parameter)s, with different values. "
        "Two sensors are never merged into one series."
    ),
    "date_order": _("Nothing in %(file)s tells whether the day or the month comes first in “%(example)s”."),
    "decimal": _("Nothing in %(file)s tells whether the mark in “%(example)s” is decimal or for thousands."),
    "station": _("%(file)s does not say which station its values are from."),
    "unit": _(
        "“%(label)s” in %(file)s has no unit, "
        "and values such as %(example)s do not fit %(parameter)s in %(unit)s."
    ),
    "basis": _("“%(label)s” in %(file)s does not say whether it is expressed as %(ion)s or as %(basis)s."),
    "share": _(
        "“%(label)s” in %(file)s holds values such as %(example)s, which look like shares of 1, not per cent."
    ),
    "unknown_codes": _("“%(label)s” in %(file)s holds codes whose meaning is not known: %(summary)s."),
    "no_dates": _("No column of dates was found in %(file)s."),
    "no_issue_dates": _("Each file of forecasts needs a column “issued”, with the date of each row's issue."),
    "no_values": _("No column of values was found in %(file)s, nor one named after a parameter."),
    "no_such_column": _("There is no column or parameter “%(label)s” in the files."),
    # What was assumed
    "unit_assumed": _("“%(label)s” has no unit, so %(unit)s was assumed."),
    "basis_assumed": _("“%(label)s” does not say what it is expressed as, so it was taken as %(basis)s."),
    "conductivity_at_20": _("“%(label)s” is referred to 20 °C, so it was converted to 25 °C."),
    "decimal_point": _("Numbers were read with a decimal point."),
    "decimal_comma": _("Numbers were read with a decimal comma."),
    "order_dmy": _("Dates were read with the day first."),
    "order_mdy": _("Dates were read with the month first."),
    "order_ymd": _("Dates were read with the year first."),
    "swapped": _(
        "The spreadsheet had swapped day and month in the dates up to the 12th of each month. "
        "They were put back."
    ),
    "dittoed": _("Empty cells under “%(label)s” were read as repeating the one above."),
    "station_kept": _(
        "The file names several stations, so %(station)s was given only to rows that name none."
    ),
    "station_by_name": _("“%(name)s” is the name of station %(station)s, which takes its values."),
    "repeat": _("These files are already in effect as import %(number)s, so nothing changes."),
    "remembered": _("The choices made for an earlier file with these columns were used again."),
    "zone_kept": _("%(station)s has values, so its time zone stays. Change it on the station's own page."),
    "bad_zone": _("“%(zone)s” is not a time zone, so %(station)s does not take it."),
}

# kind of ambiguity -> the option that resolves it, and its command-line syntax
REMEDIES = {
    "date_order": ("date_order", "--date-order dmy | --date-order mdy | --date-order ymd"),
    "decimal": ("decimal", "--decimal point | --decimal comma"),
    "station": (
        "station",
        '--station CODE | --station-from sheet | --station-from file | --map "COLUMN=station"',
    ),
    "unit": ("columns", '--map "%(label)s=%(parameter)s (UNIT)" | --map "%(label)s=ignore"'),
    "basis": (
        "columns",
        '--map "%(label)s=%(parameter)s (%(unit)s as %(ion)s)" | --map "%(label)s=%(parameter)s (%(unit)s)"',
    ),
    "share": ("columns", '--map "%(label)s=DOsat (share of 1)" | --map "%(label)s=DOsat (%%)"'),
    "unknown_codes": ("codes", '--code "%(key)s=ANSWER"'),
    "only_other_media": ("include_other_media", "--include-other-media"),
    "only_controls": ("include_controls", "--include-controls"),
    "duplicate_columns": ("columns", '--map "%(label)s=ignore" | --map "%(other)s=ignore"'),
    "unknown_unit": ("columns", '--map "%(label)s=PARAMETER (UNIT)"'),
    "unnamed_values": ("columns", '--map "%(label)s=PARAMETER (UNIT)" | --map "COLUMN=parameter"'),
    "no_table": ("columns", '--map "COLUMN=date" --map "COLUMN=PARAMETER (UNIT)"'),
    "no_dates": ("columns", '--map "COLUMN=date"'),
    "no_issue_dates": ("columns", '--map "COLUMN=issued"'),
    "no_values": ("columns", '--map "COLUMN=value" | --map "COLUMN=PARAMETER (UNIT)"'),
}

ISSUE_MESSAGES = {
    "no_table": _("No table of dated results"),
    "months_of_what": _("A table of months with no title that names its parameter"),
    "months_of_two_years": _("Months that run into a second year. Write each with its year, as in Oct 2023"),
    "unknown_column": _("Columns that are no known parameter and have no unit"),
    "text_column": _("Columns that hold no numbers"),
    "control_column": _("Columns of quality-control samples"),
    "instrument_column": _("Columns about the instrument itself"),
    "outranked": _("Another column gives the same parameter"),
    "overlong": _("The row has more cells than the header"),
    "control": _("Quality-control samples"),
    "not_water": _("Samples of something other than surface water"),
    "statistic": _("Sums, ranges and other statistics that are not a measured value"),
    "year_only": _("The date is only a year"),
    "unknown_basis": _("Expressed as a substance that cannot be converted"),
    "summary": _("Averages and other summaries"),
    "bad_date": _("The date is missing or cannot be read"),
    "impossible_date": _("The date is before 1900 or in the future"),
    "no_station": _("No station"),
    "long_station": _("The station's code is too long"),
    "no_parameter": _("No parameter"),
    "no_value": _("No value"),
    "no_limit": _("Below or above a limit that is not given"),
    "not_a_number": _("Not a number"),
    "no_data": _("No-data codes"),
    "unknown_unit": _("The unit is missing or not known"),
    "ignored": _("Left out as you chose"),
    "bad_time": _("The time cannot be read, so the date alone is kept"),
    "unknown_zone": _("The time zone is not known, so the time is taken as the station's"),
    "bad_position": _("The position or height cannot be read, or lacks its hemisphere"),
}
LOSSLESS_ISSUES = {"bad_time", "unknown_zone"}

CODE_ANSWERS = {
    CodeAnswer.CLEAN: _("A good value"),
    CodeAnswer.FLAG: _("Store it flagged"),
    CodeAnswer.NON_DETECT: _("Below the limit"),
    CodeAnswer.ABOVE: _("Above the limit"),
    CodeAnswer.LEAVE_OUT: _("Leave out"),
}

ROLE_NAMES = {
    "station": _("Station code"),
    "name": _("Station name"),
    "date": _("Date"),
    "issued": _("Issue date"),
    "time": _("Time"),
    "zone": _("Time zone"),
    "year": _("Year"),
    "quarter": _("Quarter"),
    "month": _("Month"),
    "day": _("Day"),
    "day_of_year": _("Day of the year"),
    "minute": _("Minute"),
    "parameter": _("Parameter names"),
    "parameter_code": _("The publisher's parameter code"),
    "value": _("Values"),
    "unit": _("Units"),
    "fraction": _("Sample fraction"),
    "basis": _("Expressed as"),
    "statistic": _("Statistic"),
    "qualifier": _("Qualifier"),
    "remark": _("Remark: a code or free text"),
    "status": _("Status of the result"),
    "flag": _("Flag"),
    "flag_code": _("Code of the flag"),
    "flag_source": _("Source of the flag"),
    "raw_qualifier": _("Qualifier, kept without being interpreted"),
    "censored": _("Non-detect: yes or no"),
    "detected": _("Detected: yes or no"),
    "valid": _("Valid: yes or no"),
    "rejected": _("Rejected: yes or no"),
    "limit": _("Detection limit"),
    "limit_unit": _("Unit of the limit"),
    "sample_type": _("Type of sample"),
    "medium": _("Medium"),
    "sensor": _("Sensor identifier"),
    "method": _("Method"),
    "laboratory": _("Laboratory"),
    "sample": _("Sample identifier"),
    "comment": _("Comment"),
    "depth": _("Sampling depth"),
    "depth_top": _("Top of the depth range"),
    "depth_bottom": _("Bottom of the depth range"),
    "layer": _("Layer"),
    "depth_unit": _("Unit of the depth"),
    "latitude": _("Latitude"),
    "longitude": _("Longitude"),
    "easting": _("Easting (British grid)"),
    "northing": _("Northing (British grid)"),
    "elevation": _("Elevation"),
    "elevation_unit": _("Unit of the elevation"),
    "water_body_type": _("Type of water body"),
    "water_body": _("Water body"),
    "order": _("Order along the river"),
    "basin": _("Basin"),
    "standard": _("Standard"),
    "ignore": _("Leave out"),
}


def format_message(remark: Message) -> str:
    details = {
        key: f"{value:,}" if key in ("most", "columns") else value for key, value in remark.details.items()
    }
    if "reason" in details:
        details["reason"] = ISSUE_MESSAGES[details["reason"]]
    return _MESSAGES[remark.kind] % details
