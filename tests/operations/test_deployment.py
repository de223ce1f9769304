import json
import os
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.deployment import PASSWORD, Stack, execute_sql, make_measurement_csv
from tests.support.servers import ROOT, Installation
from tests.support.services import Redis, create_database, find_free_port, require_executable

BEHIND_PROXY = {"WATERQUALITY_HOSTS": "water.example", "WATERQUALITY_PROXY": "127.0.0.1", "DATABASE_URL": ""}


def render_compose_config(**variables):
    command = [require_executable("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    environment = {"PATH": os.environ["PATH"]} | variables
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def test_compose_file_requires_passwords_and_publishes_one_loopback_port():
    assert "POSTGRES_PASSWORD" in render_compose_config(REDIS_PASSWORD="b").stderr
    assert "REDIS_PASSWORD" in render_compose_config(POSTGRES_PASSWORD="a").stderr
    result = render_compose_config(
        POSTGRES_PASSWORD="a", REDIS_PASSWORD="b", WATERQUALITY_HOSTS="water.example"
    )
    services = json.loads(result.stdout)["services"]
    assert all("healthcheck" in service for service in services.values())
    assert [port["host_ip"] for service in services.values() for port in service.get("ports", [])] == [
        "127.0.0.1"
    ]
    assert services["web"]["environment"]["WATERQUALITY_PROXY"] == "*"


def test_deployment_checks_pass_behind_proxy_and_secrets_are_private(tmp_path):
    Installation(tmp_path, **BEHIND_PROXY).run("check", "--deploy", "--fail-level", "WARNING")
    for name in ("secret-key", "waterquality.sqlite3"):
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600


def test_tls_proxy_enables_secure_cookies_and_lockout_by_client_address(tmp_path, request):
    stack = Stack(tmp_path, **BEHIND_PROXY)
    request.addfinalizer(stack.close)
    stack.start("web")

    def request_sign_in_page(headers, form=None):
        headers = {
            "Host": "water.example",
            "Origin": "https://water.example",
            "Authorization": None,
        } | headers
        method = "POST" if form else "GET"
        return stack.api.request(
            method, f"{stack.address}/sign-in/", None, form, headers, allow_redirects=False
        )

    assert request_sign_in_page({}).headers["Location"] == "https://water.example/sign-in/"
    secure = {"X-Forwarded-Proto": "https"}
    page = request_sign_in_page(secure)
    assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert "Secure" in page.headers["Set-Cookie"]
    csrf = page.headers["Set-Cookie"].split(";")[0]

    def sign_in(password, address):
        headers = secure | {"Cookie": csrf, "X-Forwarded-For": address}
        return request_sign_in_page(
            headers, {"username": "admin", "password": password, "csrfmiddlewaretoken": csrf[10:]}
        )

    # Only the last address is the proxy's word. The client chose the first.
    assert [sign_in("wrong", f"192.0.2.{n}, 198.51.100.1").status_code for n in range(5)][-1] == 429
    cookies = sign_in(PASSWORD, "198.51.100.2").raw.headers.getlist("Set-Cookie")
    (session,) = (cookie for cookie in cookies if cookie.startswith("waterquality="))
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(session.split("; "))


def test_broker_connection_rejects_untrusted_certificate(tmp_path):
    key, certificate, port = tmp_path / "key", tmp_path / "certificate", find_free_port()
    names = ["-subj", "/CN=broker", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key, "-out", certificate, *names]
    subprocess.run([require_executable("openssl"), *request], check=True, capture_output=True)
    files = ["--tls-key-file", key, "--tls-cert-file", certificate, "--tls-auth-clients", "no"]
    script = (
        "from core.jobs import broker; broker.notify_workers('quick'); "
        "print(broker.count_pending_messages('quick'))"
    )

    def send_notification(query):
        url = f"rediss://127.0.0.1:{port}/0{query}"
        return Installation(tmp_path, DATABASE_URL="", REDIS_URL=url).run("shell", "-v", "0", "-c", script)

    with Redis("--tls-port", str(port), *files):
        assert "certificate verify failed" in send_notification("").stderr
        assert send_notification(f"?ssl_ca_certs={certificate}").stdout == "1\n"


def test_concurrent_commands_on_empty_data_directory_succeed(tmp_path):
    installation, files = (
        Installation(tmp_path / "data", DATABASE_URL=""),
        [tmp_path / f"{n}.csv" for n in "AB"],
    )
    for file in files:
        file.write_bytes(make_measurement_csv([file.stem], 10))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda file: installation.run("import_measurements", file), files))
    assert execute_sql(installation, "SELECT count(*) FROM measurements_measurement") == [(20,)]


def test_small_command_imports_no_heavy_libraries(tmp_path):
    installation = Installation(tmp_path, DATABASE_URL="", PYTHONPROFILEIMPORTTIME="1")
    log = installation.run("add_user", "ayşe", "--role", "viewer", "--no-password").stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert loaded & {"django", "pandas", "scipy", "plotly", "celery", "rest_framework.views"} == {"django"}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("DATABASE_URL", "mysql://127.0.0.1/water", "must begin with postgres://"),
        ("DATABASE_URL", "postgres://me:hidden@127.0.0.1:{port}/water", "The database does not answer"),
        ("DATABASE_URL", "postgres://me:hidden/too@127.0.0.1:{port}/water", "%2F"),
        ("WATERQUALITY_HOSTS", "https://water.example", "no https://"),
        ("WATERQUALITY_PROXY", "true", "IP address"),
        ("WATERQUALITY_PUBLIC_READING", "maybe", "1 or 0"),
        ("REDIS_URL", "127.0.0.1", "must begin with redis://"),
        ("WATERQUALITY_RATE_LIMIT", "many", "at least 1200"),
        ("WATERQUALITY_TIME_ZONE", "Istanbul", "such as Europe/Istanbul"),
        ("REDIS_URL", "", "Set REDIS_URL"),
    ],
)
def test_invalid_setting_is_explained(tmp_path, name, value, expected):
    variables = {"DATABASE_URL": "", name: value.format(port=find_free_port())}
    result = Installation(tmp_path, **variables).run("worker", check=False, timeout=60)
    assert (result.returncode, expected in result.stderr, "hidden" in result.stderr) == (1, True, False)


def test_first_import_on_postgresql_updates_batch_statistics(tmp_path, postgresql):
    installation = Installation(tmp_path / "data", DATABASE_URL=create_database(postgresql.url))
    (file := tmp_path / "values.csv").write_bytes(make_measurement_csv(["A"], 10))
    installation.run("import_measurements", file)
    rows = execute_sql(
        installation, "SELECT reltuples FROM pg_class WHERE relname = 'measurements_importbatch'"
    )
    assert rows == [(1,)]
