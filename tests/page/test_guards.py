"""What the server refuses. Each test calls only the server that it has started."""

import gzip
import http.client
import json
import re
import signal
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest

DECAY = ["-e", "x' = -k*x; k = 1; x(0) = 1; time 0 to 1"]
RUN = json.dumps({"ask": "run"})


def call(address, path="/ask", body=RUN, query=None, **headers):
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=60)
    target = f"{path}?{parts.query if query is None else query}"
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", target, body, headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


@pytest.fixture
def address(serve):
    return serve(*DECAY)


def test_it_listens_on_loopback_alone(address):
    port = f":{urlsplit(address).port:04X}"
    sockets = [row.split() for path in Path("/proc/net").glob("tcp*") for row in path.open()]
    listening = [row[1] for row in sockets if row[1].endswith(port) and row[3] == "0A"]
    assert listening == [f"0100007F{port}"]


def test_each_server_has_a_token_of_its_own(address, serve):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", address)
    assert urlsplit(address).query != urlsplit(serve(*DECAY)).query


@pytest.mark.parametrize(("path", "body"), [("/", None), ("/ask", RUN)])
def test_every_request_needs_the_token(address, path, body):
    token = urlsplit(address).query
    assert call(address, path, body)[0] == 200
    for query in ["", "token=", token[:-1], token + "0", token[:-1] + "x"]:
        assert call(address, path, body, query)[0] == 403


def test_the_host_must_be_this_computer(address):
    port = urlsplit(address).port
    assert call(address, Host=f"localhost:{port}")[0] == 200
    for host in [f"site.example:{port}", f"localhost.example:{port}", "127.0.0.1:1", ""]:
        assert call(address, Host=host)[0] == 403


def test_no_other_site_may_ask(address):
    own = f"http://{urlsplit(address).netloc}"
    assert call(address, Origin=own)[0] == 200
    for origin in ["http://site.example", "null", "http://127.0.0.1:1", own + ".example"]:
        assert call(address, Origin=origin)[0] == 403


def test_no_file_is_served(serve, tmp_path, monkeypatch):
    model = tmp_path / "model.odw"
    model.write_text(DECAY[1])
    monkeypatch.chdir(tmp_path)
    address = serve("model.odw")
    for path in ["/model.odw", str(model), f"/../{tmp_path.name}/model.odw", "/%2e%2e/model.odw"]:
        assert call(address, path, None) == (404, "")


def test_a_value_cannot_name_a_file_or_hold_a_formula(serve, tmp_path):
    for name in ["given", "other"]:
        (tmp_path / f"{name}.csv").write_text("t,u\n0,1\n1,2\n")
    address = serve("-e", f'table d = "{tmp_path}/given.csv"', "-e", DECAY[1] + "; y = d.u(t)")
    for setting in [{"d": str(tmp_path / "other.csv")}, {"k": "sin(t)"}]:
        assert call(address, body=json.dumps({"ask": "run", "set": setting}))[0] == 400
    status, reply = call(address, body=json.dumps({"ask": "run", "set": {"d": 1}}))
    assert (status, json.loads(reply)["unknown"]) == (200, ["d"])


def test_a_request_has_a_limit_on_its_size_however_it_is_sent(address):
    assert call(address, body=RUN + " " * 2**20)[0] == 413
    assert call(address, body=b"", Transfer_Encoding="chunked")[0] == 411
    assert call(address, body=gzip.compress(RUN.encode()), Content_Encoding="gzip")[0] == 411
    assert call(address)[0] == 200


def test_a_range_is_ignored(address):
    whole = call(address, "/", None)
    for part in ["99999999-", "-99999999", "0-9", "0-1,99999999-"]:
        assert call(address, "/", None, Range=f"bytes={part}") == whole


def test_a_reply_has_a_limit_on_its_rows(serve):
    address = serve(*DECAY, "--method", "euler", "--step", "9e-7")
    assert "at most 2000000 numbers" in call(address, body=json.dumps({"ask": "csv"}))[1]
    assert len(call(address)[1]) < 200_000


def test_a_port_that_is_taken_is_an_error(address, command):
    port = str(urlsplit(address).port)
    assert "cannot listen" in command("explore", *DECAY, "--no-open", "--port", port, status=1).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--slider", "kk=1:2"], "did you mean 'k'"),
        (["--slider", "k=2:1"], "a lower end and then a higher"),
        (["--port", "70000"], "up to 65535"),
        (["--data", "none.csv"], "cannot read 'none.csv'"),
        (["--columns", "q"], "no column 'q'"),
    ],
)
def test_bad_options_are_refused_before_anything_is_served(command, words, message):
    done = command("explore", *DECAY, "--no-open", *words, status=2)
    assert (done.out, message in done.err) == ("", True)


def test_it_opens_the_browser_and_ends_at_ctrl_c(program, tmp_path):
    opener = tmp_path / "xdg-open"
    opener.write_text('#!/bin/sh\necho "$1" > "$0.pipe"\n')
    opener.chmod(0o755)
    subprocess.run(["mkfifo", f"{opener}.pipe"], check=True)
    words = [program, "explore", *DECAY]
    with subprocess.Popen(words, stdout=subprocess.PIPE, env={"PATH": tmp_path}) as server:
        try:
            opened = subprocess.check_output(["cat", f"{opener}.pipe"], timeout=60)
            assert opened == server.stdout.readline()
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 130
