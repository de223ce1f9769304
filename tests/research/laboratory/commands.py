import csv
import io

from django.core.management import call_command


def run_csv_command(command_line):
    stdout = io.StringIO()
    call_command(*command_line.split(), stdout=stdout, stderr=io.StringIO())
    return list(csv.DictReader(stdout.getvalue().splitlines()))
