"""Drivers of the import pages, API and commands."""

import io

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from measurements.models import Measurement
from tests.support.measurements import run_jobs

IMPORTS_API = "/api/v1/imports/"


def make_upload(content, name="lab.csv"):
    return SimpleUploadedFile(name, content.encode())


def post_form(client, url, **fields):
    """Post, run the queued jobs, and return the page that follows."""
    response = client.post(url, fields)
    run_jobs()
    return client.get(response.url) if response.status_code == 302 else response


def submit_preview(client, page, **fields):
    """Post the preview's form as a browser does: with its current values, changed by `fields`."""
    initial = {field.name: field.value() for field in page.context["form"] if field.value()}
    return post_form(client, page.request["PATH_INFO"], **initial | fields)


def confirm_preview(client, page, **fields):
    result = submit_preview(client, page, confirm="", **fields)
    assert result.context["batch"].state == "published"
    return result


def run_api_job(client, url=IMPORTS_API, **fields):
    response = client.post(url, fields)
    assert response.status_code == 202, response.content
    run_jobs()
    return client.get(response["Location"]).json()


def run_command(name, *arguments):
    """Return what the command printed on both streams."""
    output = io.StringIO()
    call_command(name, *map(str, arguments), stdout=output, stderr=output)
    return output.getvalue()


def import_text(directory, content, *options, command="import_measurements"):
    path = directory / "lab.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return run_command(command, path, *options)


def list_current_values(*fields):
    fields = fields or ("parameter__code", "value")
    return sorted(Measurement.objects.current().values_list(*fields))
