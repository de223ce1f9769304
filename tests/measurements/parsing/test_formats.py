"""The exports of agencies and instruments, in small made-up samples of each."""
# ruff: noqa: E501  (lines of files are kept whole)

import pytest

from measurements.parsing.reader import read_stations
from measurements.parsing.types import UnreadableFileError
from tests.support.files import encode_text, get_exclusions, get_measurements, get_rows, read_file

LEGACY = (
    "ActivityTypeCode,ActivityMediaName,ActivityStartDate,ActivityStartTime/Time,ActivityStartTime/TimeZoneCode,"
    "MonitoringLocationIdentifier,ResultDetectionConditionText,CharacteristicName,ResultSampleFractionText,"
    "ResultMeasureValue,ResultMeasure/MeasureUnitCode,ResultStatusIdentifier,AnalysisStartDate,"
    "DetectionQuantitationLimitMeasure/MeasureValue,DetectionQuantitationLimitMeasure/MeasureUnitCode\n"
)
THIRD = (
    "Activity_TypeCode,Activity_Media,Activity_StartDate,Activity_StartTime,Activity_StartTimeZone,"
    "Location_Identifier,Result_ResultDetectionCondition,Result_Characteristic,Result_SampleFraction,"
    "Result_Measure,Result_MeasureUnit,Result_MeasureStatusIdentifier,LabInfo_AnalysisStartDate,"
    "DetectionLimit_MeasureA,DetectionLimit_MeasureUnitA\n"
)


@pytest.mark.parametrize("header", [LEGACY, THIRD])
def test_portal_download_applies_media_limits_and_status(header):
    reading = read_file(
        header
        + "Field Msr/Obs,Water,2024-05-01,10:00:00,EDT,A,,Dissolved oxygen (DO),,8.1,mg/L,Final,,,\n"
        + "Field Msr/Obs,Water,2024-05-01,10:00:00,EDT,A,,Dissolved oxygen (DO),,92,% saturatn,Final,,,\n"
        + "Quality Control Field Replicate Msr/Obs,Water,2024-05-01,,,A,,Dissolved oxygen (DO),,8,mg/L,,,,\n"
        + "Sample-Routine,Water,5/22/2024,09:00:00,,A,Not Detected,Phosphorus,Total,,,Final,2024-06-01,20,ug/L\n"
        + "Sample-Routine,Water,2024-05-23,,,A,,Phosphorus,Total,,,Final,,20,ug/L\n"
        + "Sample-Routine,Water,2024-05-24,,,A,,Phosphorus,Dissolved,0.1,mg/l as P,Final,,,\n"
        + "Sample-Routine,Sediment,2024-05-24,,,A,,Phosphorus,Total,900,mg/kg,Final,,,\n"
        + "Sample-Routine,Water,2024-05-25,,,A,,Conductivity,,300,umho/cm,Rejected,,,\n"
    )
    assert get_rows(reading) == [
        ("A", "2024-05-01 14:00Z", "DO", 8.1),
        ("A", "2024-05-01 14:00Z", "DOsat", 92),
        ("A", "2024-05-22 09:00", "TP", "<0.02"),
        ("A", "2024-05-24", "TP-dis", 0.1),
        ("A", "2024-05-25", "EC", 300),
    ]
    assert get_exclusions(reading) == {"control": ["A4"], "no_value": ["J6"], "not_water": ["B8"]}
    assert (reading.values["flag"].tolist()[-1], reading.stations[0].timezone) == ("Rejected", "-04:00")


def read_rdb(content):
    return read_file(encode_text(content).replace(b"|", b"\t"))


def test_usgs_instantaneous_values_across_dst_are_in_utc():
    reading = read_rdb("""
        # Data for the following 2 site(s) are contained in this file
        #    USGS 01234500 MILL CREEK NEAR TOWN, KY
        #    TS_ID       Parameter Description
        #    1234        00045     Precipitation, total, inches
        agency_cd|site_no|datetime|tz_cd|04_00300|04_00300_cd|1234_00045|1234_00045_cd
        5s|15s|20d|6s|14n|10s|14n|10s
        USGS|01234500|2014-03-09 01:45|EST|11.5|P|0.5|P
        USGS|01234500|2014-03-09 03:00|EDT|11.4|P:<|Eqp|P||
        #
        # Data provided for site 07654321
        agency_cd|site_no|datetime|tz_cd|99_00010|99_00010_cd
        5s|15s|20d|6s|14n|10s
        USGS|07654321|2014-03-09 01:45|CST|7.1|A
    """)
    assert get_rows(reading) == [
        ("01234500", "2014-03-09 06:45Z", "DO", 11.5),
        ("01234500", "2014-03-09 06:45Z", "Precipitation, total", 0.5),
        ("01234500", "2014-03-09 07:00Z", "DO", "<11.4"),
        ("07654321", "2014-03-09 07:45Z", "T", 7.1),
    ]
    assert reading.stations[0].name == "MILL CREEK NEAR TOWN, KY"


def test_usgs_daily_extremes_become_separate_parameters():
    reading = read_rdb("""
        agency_cd|site_no|datetime|1_00300_00001|1_00300_00002|1_00300_00003|2_00060_00003|3_00400_00008
        5s|15s|20d|14n|14n|14n|14n|14n
        USGS|01234500|2012-07-01|12|6|9|100|7.5
    """)
    assert get_measurements(reading) == [
        ("DO", 9),
        ("DO-max", 12),
        ("DO-min", 6),
        ("Q", 2.8316846592),
        ("pH", 7.5),
    ]


def test_usgs_discrete_samples_in_any_layout_give_same_values():
    head = "agency_cd|site_no|sample_dt|sample_tm|sample_end_dt|sample_start_time_datum_cd|medium_cd"
    sample, blank = "USGS|01234500|2012-07-01|10:00||EDT|WS", "USGS|01234500|2012-07-01|10:05||EDT|OAQ"
    long = read_rdb(
        f"{head}|parm_cd|remark_cd|result_va|rpt_lev_va\n{sample}|00300||8.1|\n{sample}|00665|<|0.02|0.02\n"
        f"{blank}|00665|<|0.02|0.02"
    )
    wide = read_rdb(f"{head}|p00003|p00300|p00665\n{sample}|10|8.1|< 0.02\n{blank}|||< 0.02")
    paired = read_rdb(f"{head}|r00300|p00300|r00665|p00665\n{sample}||8.1|<|0.02")
    assert (
        get_measurements(long)
        == get_measurements(wide)
        == get_measurements(paired)
        == [("DO", 8.1), ("TP", "<0.02")]
    )
    assert wide.values["depth"].tolist() == [3.048, 3.048]


def test_usgs_site_list_elevation_is_converted_from_feet():
    content = "# sites\nagency_cd|site_no|station_nm|site_tp_cd|dec_lat_va|dec_long_va|alt_va\n5s|15s|50s|7s|16s|16s|8s\n"
    content += "USGS|01234500|MILL CREEK, KY|ST|36.5|-81.25| 1000\n"
    [station] = read_stations([("f", content.replace("|", "\t").encode())]).stations
    assert (station.code, station.longitude, station.elevation) == ("01234500", -81.25, 304.8)


def test_environment_agency_archive_gives_values_and_position():
    header = (
        "@id,sample.samplingPoint,sample.samplingPoint.notation,sample.sampleDateTime,determinand.label,"
        "determinand.definition,resultQualifier.notation,result,determinand.unit.label,"
        "sample.samplingPoint.easting,sample.samplingPoint.northing\n"
    )
    results = [
        'Oxygen Diss,"Oxygen, Dissolved as O2",,9.5,mg/l',
        'O Diss %sat,"Oxygen, Dissolved, % Saturation",,85.7,%',
        "Ammonia(N),Ammoniacal Nitrogen as N,<,.03,mg/l",
        "NH3 un-ion,Ammonia un-ionised as N,,.001,mg/l",
    ]
    reading = read_file(
        header + "".join(f"x,y,AN-1,2024-06-25T10:13:00,{row},463800,241400\n" for row in results)
    )
    assert get_measurements(reading) == [
        ("Ammonia un-ionised as N", 0.001),
        ("DO", 9.5),
        ("DOsat", 85.7),
        ("NH4-N", "<0.03"),
    ]
    assert reading.stations[0].latitude == pytest.approx(52.07, abs=0.01)


def test_environment_agency_new_archive_gives_non_detect():
    header = "id,samplingPoint.notation,samplingPoint.longitude,samplingPoint.latitude,phenomenonTime,"
    content = f"{header}determinand.notation,determinand.prefLabel,result,unit\nx,NW-1,-2.9,54.3,2024-06-25 10:13:00,"
    reading = read_file(content + '9924,"Oxygen, Dissolved as O2",<0.5,MILLIGRAM PER LITRE')
    assert get_rows(reading) == [("NW-1", "2024-06-25 10:13", "DO", "<0.5")]


def test_gemstat_suspect_quality_is_flagged():
    reading = read_file("""
        GEMS Station Number;Sample Date;Sample Time;Depth;Parameter Code;Value Flags;Value;Unit;Data Quality
        X1;2016-04-29;12:00;0.3;TP;<;0.1;mg/l;Fair
        X1;2016-04-29;12:00;5.125;O2-Dis;;8.125;mg/l;Good
        X1;2016-04-29;12:00;0.3;NH4N;;1.125;mg/l;Suspect
        X1;2016-04-29;12:00;0.3;TEMP;;12;°C;Good
    """)
    assert get_measurements(reading) == [("DO", 8.125), ("NH4-N", 1.125), ("T", 12), ("TP", "<0.1")]
    assert reading.values[["depth", "flag"]].to_numpy().tolist()[1:3] == [[5.125, ""], [0.3, "Suspect"]]


def test_datastream_speciation_is_converted():
    reading = read_file("""
        MonitoringLocationID,MonitoringLocationName,MonitoringLocationLatitude,MonitoringLocationLongitude,\
ActivityStartDate,CharacteristicName,MethodSpeciation,ResultValue,ResultUnit
        WS,Spring,49.5,-53.5,2013-09-26,Orthophosphate,as PO4,0.3066,ppm
    """)
    assert get_measurements(reading) == [("PO4-P", pytest.approx(0.1, 1e-3))]
    assert (reading.stations[0].name, reading.stations[0].latitude) == ("Spring", 49.5)


def test_laboratory_sheet_excludes_controls_and_fills_limits():
    reading = read_file("""
        Monitoring Location ID,Activity Type,Activity Start Date,Characteristic Name,Result Value,Result Unit,\
Quantitation Limit
        A,Sample-Routine,2022-05-15,TP,BDL,mg/l,0.01
        A,Sample-Routine,2022-06-15,TP,BDL,mg/l,
        ,Quality Control Sample-Lab Spike,2022-05-15,TP,98,% recovery,
    """)
    assert (get_measurements(reading), get_exclusions(reading)) == (
        [("TP", "<0.01")],
        {"control": ["B4"], "no_limit": ["E3"]},
    )


def test_hobo_adjusted_series_outranks_raw():
    content = """
        "Plot Title: pond"
        "#","Date Time, GMT-04:00","DO Adj Conc, mg/L (LGR S/N: 1234567)","DO conc, mg/L (LGR S/N: 1234567)",\
"Temp, °F (LGR S/N: 1234567)","Stopped (LGR S/N: 1234567)"
        1,10/21/18 05:01:00 PM,9.1,9.37,59,
        2,10/21/18 05:02:40 PM,,,,Logged
    """
    reading = read_file(encode_text(content, "utf-8-sig"), station="L")
    assert get_rows(reading) == [("L", "2018-10-21 21:01Z", "DO", 9.1), ("L", "2018-10-21 21:01Z", "T", 15)]
    assert (get_exclusions(reading)["outranked"], reading.stations[0].timezone) == (["D3"], "-04:00")


def test_hobo_mobile_export_takes_zone_from_header():
    content = "#,Date-Time (EDT),Ch:1 - Temperature   (°C),Ch:2 - Measured DO (mg/L)\n1,06/21/2023 12:00:00,20.5,8.25"
    assert get_rows(read_file(content, station="L")) == [
        *[("L", "2023-06-21 16:00Z", "DO", 8.25), ("L", "2023-06-21 16:00Z", "T", 20.5)]
    ]


def test_ysi_sonde_depth_is_a_parameter():
    content = """
        sep=,
        KorEXO MEASUREMENT DATA FILE EXPORT

        FILE CREATED:,9/27/2021 12:05:11 PM
        ,,MEAN VALUE:,15733.3,1.066,65.0,5.46,17004.9,6.17
        ,,SENSOR SERIAL NUMBER:,18E102638,16G101390,18E103446,18E103446,18E102638,16G103270
        Date (MM/DD/YYYY),Time (HH:mm:ss),Site Name,Cond µS/cm,Depth m,ODO % sat,ODO mg/L,SpCond µS/cm,Battery V
        9/8/2021,11:48:00,GM,15733.3,1.066,65.0,5.46,17004.9,6.17
    """
    reading = read_file(encode_text(content, "utf-16"), station="L")
    assert get_measurements(reading) == [
        ("DO", 5.46),
        ("DOsat", 65),
        ("Depth", 1.066),
        ("EC", 17004.9),
        ("EC-uncompensated", 15733.3),
    ]
    assert get_rows(reading)[0][:2] == ("L", "2021-09-08 11:48")
    assert reading.values["depth"].isna().all()


def test_ysi_handheld_saturation_is_not_concentration():
    content = """
        sep=,
        Site:,<None>
        Model, Submodel, S/N, S/W Ver
        pH,2, 21H103141,3.0.0

        Date,Time,°C,mmHg,DO %,SPC-uS/cm,FNU,DEP m
        09/15/2021,11:20:52AM,23.883,760.8,100.9,127.3,0.27,0.145,
    """
    actual = dict(get_measurements(read_file(encode_text(content, "utf-16"), station="L")))
    assert actual == {"T": 23.883, "DOsat": 100.9, "EC": 127.3, "Turb": 0.27, "Depth": 0.145}


def test_profile_depth_column_gives_sampling_depths():
    reading = read_file("Site,Date,Time,Depth (ft),DO\nA,2024-06-01,10:00,0,9\nA,2024-06-01,10:01,10,2")
    assert (get_measurements(reading), reading.values["depth"].tolist()) == (
        [("DO", 9), ("DO", 2)],
        [0, 3.048],
    )


@pytest.mark.parametrize(
    "content",
    [
        """
        7392-000000
        OS REV: 1.11 Sensor Cal: 1511389810
        Time (sec),  BV (Volts),  T (deg C),  DO (mg/l),  Q ()
        1576250220,+3.49,+14.287, +9.654,+1.004
        """,
        """
        MiniDOT Logger Concatenated Data File
        Sensor: 7392-000000
        Concatenation Date: 2020Jan06 10:22:01 PST

        DO concentration compensated for salinity: 0.0 (ppt)

        Unix Timestamp, UTC_Date_&_Time, Pacific Standard Time, Battery, Temperature, Dissolved Oxygen, Q
        (Second), (none), (none), (Volt), (deg C), (mg/l), (none)
        1576250220, 2019-12-13 15:17:00, 2019-12-13 07:17:00, 3.490000, 14.287000, 9.654000, 1.004000
        """,
    ],
)
def test_minidot_q_column_is_not_discharge(content):
    assert get_rows(read_file(content, station="L")) == [
        *[("L", "2019-12-13 15:17Z", "DO", 9.654), ("L", "2019-12-13 15:17Z", "T", 14.287)]
    ]


def test_portal_download_with_error_line_is_refused():
    with pytest.raises(UnreadableFileError) as refusal:
        read_file(f"{LEGACY}Sample,Water,2024-05-01,,,A,,pH,,7,,,,,\nERROR: INCOMPLETE DATA - PLEASE RETRY.")
    assert refusal.value.remark.kind == "truncated"


def test_portal_bst_is_bering_time():
    assert (
        get_rows(read_file(f"{LEGACY}Sample,Water,2024-05-01,10:00,BST,A,,pH,,7,,,,,"))[0][1]
        == "2024-05-01 21:00Z"
    )


def test_portal_usgs_code_overrides_ambiguous_name():
    rows = [
        "Ammonia,0.01,mg/l as N,00619",
        "Nitrate,4.427,mg/l,71850.0",
        "Temperature,5,deg C,99980",
        "pH,7,,12345",
    ]
    header = "Site,Date,CharacteristicName,Value,Unit,USGSPCode\n"
    reading = read_file(header + "".join(f"A,2024-05-01,{row}\n" for row in rows))
    assert get_measurements(reading) == [
        *[("NO3-N", pytest.approx(1, 1e-3)), ("T", 5), ("Un-ionised ammonia as N", 0.01), ("pH", 7)]
    ]
    assert reading.values["layer"].tolist() == ["", "", "bottom", ""]


def test_usgs_sensor_depths_come_from_comments():
    reading = read_rdb("""
        #    1  00010  Temperature, water, degrees Celsius, [10.0 ft below surface]
        #    2  00010  Temperature, water, degrees Celsius, at 0.5 m depth
        site_no|datetime|1_00010|2_00010
        0164|2024-01-15 10:00|4|9
    """)
    assert reading.values[["depth", "value"]].to_numpy().tolist() == [[3.048, 4], [0.5, 9]]


def test_usgs_other_statistic_is_not_the_mean():
    reading = read_rdb("site_no|datetime|1_00300_00021|2_00300_00003\n0164|2024-01-15|12|9")
    assert [value for parameter, value in get_measurements(reading) if parameter == "DO"] == [9]


def test_environment_agency_measure_gives_station_parameter_and_unit():
    rows = [
        "1a-2b-cond-i-subdaily-mS,1.5,Good",
        "1a-2b-ph-i-subdaily,7,Unchecked",
        "X-flow-max-86400-m3s-qualified,3,Good",
    ]
    reading = read_file(
        "dateTime,measure,value,quality\n"
        + "".join(f"2024-06-01T10:00:00,http://h/id/measures/{row}\n" for row in rows)
    )
    assert get_rows(reading) == [
        ("1a-2b", "2024-06-01 10:00Z", "EC", 1500),
        ("1a-2b", "2024-06-01 10:00Z", "pH", 7),
        ("X", "2024-06-01 10:00Z", "Q-max", 3),
    ]


def test_hubeau_numeric_codes_are_applied():
    reading = read_file("""
        code_station;date_prelevement;libelle_support;libelle_parametre;resultat;symbole_unite;code_remarque;code_qualification
        0500;2023-03-20;Eau;Taux de saturation en oxygène;91;%;1;1
        0500;2023-03-20;Eau;Phosphore total;0.02;mg(P)/L;10;1
        0500;2023-03-20;Eau;Potentiel en Hydrogène (pH);2.5;unité pH;1;2
        0500;2023-03-20;Sédiments;Plomb;30;mg/(kg MS);1;1
    """)
    assert get_measurements(reading) == [("DOsat", 91), ("TP", "<0.02"), ("pH", 2.5)]
    assert (reading.values["flag"].tolist(), get_exclusions(reading)) == (
        ["", "", "2"],
        {"not_water": ["C5"]},
    )


def test_bc_ems_export_gives_station_time_and_depth():
    reading = read_file("""
        EMS_ID,MONITORING_LOCATION,COLLECTION_START,SAMPLE_STATE,PARAMETER,RESULT_LETTER,RESULT,UNIT,UPPER_DEPTH,LOWER_DEPTH
        E1,Mill Lake,20230320101500,Fresh Water,Phosphorus Total,<,0.002,mg/L,2,4,,
    """)
    assert get_rows(reading) == [("E1", "2023-03-20 10:15", "TP", "<0.002")]
    assert (reading.stations[0].name, reading.values["depth"].tolist()) == ("Mill Lake", [3])


def test_campbell_toa5_uses_logger_timestamp():
    content = """
        "TOA5","Raft","CR300","7","Std","CPU:a","1","Hourly"
        "TIMESTAMP","RECORD","Date","Time","CU","Temp_Avg"
        "TS","RN","","","","Deg C"
        "","","Smp","Smp","Smp","Avg"
        "2023-03-20 00:00:00",1,32023,4,12,6.5
        "2023-03-20 01:00:00",2,32023,10004,12,-7999
    """
    reading = read_file(content, station="L")
    assert get_rows(reading) == [("L", "2023-03-20 00:00", "T", 6.5)]
    assert get_exclusions(reading)["unknown_column"] == ["E2"]


def test_in_situ_export_takes_names_from_row_above_units():
    content = """
        Location Name = Weir
        ,,,Rugged DO,Actual Conductivity
        Date,Time,ET (sec),milligrams/L,microSiemens/cm
        ----,----,----,----,----
        2023-03-20,10:00:00,0,9.5,210
    """
    reading = read_file(content)
    assert get_measurements(reading) == [("DO", 9.5), ("EC-uncompensated", 210)]
    assert (reading.stations[0].code, list(get_exclusions(reading))) == ("Weir", ["instrument_column"])


def test_ysi_nh3_is_not_total_ammonia():
    reading = read_file("Site,Date,ODO mg/L,NH3 mg/L\nA,2023-03-20,9,0.002")
    assert get_measurements(reading) == [("DO", 9), ("Un-ionised ammonia", 0.002)]


def test_native_export_is_read_back_verbatim():
    texts = {
        **{"flag": "fouled probe", "flag_code": "manual", "flag_source": "user", "layer": "bottom"},
        **{
            "raw_qualifier": "XYZ; U",
            "method": "4500-O",
            "laboratory": "Central",
            "sample": "007",
            "comment": "=cold",
        },
    }
    cells = ",".join(texts.values()).replace("=", "'=")
    reading = read_file(
        f"station,date,parameter,value,unit,qualifier,depth,{','.join(texts)},timezone\n"
        f"Mean,2023-07-20T10:00+01:00,DO,8,mg/L,,,{cells},Europe/Lisbon"
    )
    assert get_rows(reading) == [("Mean", "2023-07-20 09:00Z", "DO", 8)]
    assert (reading.values[list(texts)].iloc[0].to_dict(), reading.stations[0].timezone) == (
        texts,
        "Europe/Lisbon",
    )
