"""Several tabs at once. A heavy run takes many minutes, so any answer beside it is a prompt one."""

import http.client
import json
import os
import select
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from urllib.parse import urlencode

import pytest
from driver import ONE_TRIAL, Server, control, ready, weights
from playwright.sync_api import expect

from discrim_learn.lab.answers import answer
from discrim_learn.lab.pool import Pool, WorkerDied
from discrim_learn.lab.worker import Cancelled

LIGHT = ONE_TRIAL | {"design": "1 A+", "rule": "kalman"}
HEAVY = LIGHT | {"design": f"9000000 {''.join(f'(c{number})' for number in range(600))}+"}
NO_BAR = {"TQDM_DISABLE": "1"}


def body(state):
    return json.dumps({"state": {name: str(value) for name, value in state.items()}}).encode()


def never():
    return False


def test_a_heavy_run_does_not_hold_up_another_tab(lab, visit, address):
    first = lab(LIGHT)
    with first.expect_request("**/result"):
        control(first, "design").fill(HEAVY["design"])
    second = ready(visit(f"{address}#{urlencode(ONE_TRIAL)}"))
    control(second, "design").fill("3 B+")
    expect(weights(second)).to_have_text(["B", "US", "0.8750", "1.0000"])
    expect(weights(first)).to_have_count(0)
    expect(first.locator("#problem")).to_be_hidden()
    control(first, "design").fill("1 C+")
    expect(weights(first).first).to_have_text("C")


def test_a_tab_keeps_its_process_through_a_cancelled_run_and_gets_another_if_it_dies(monkeypatch):
    monkeypatch.setattr("discrim_learn.lab.pool.PATIENCE_SECONDS", 0)
    pool = Pool()
    has_begun = threading.Event()
    has_ended = threading.Event()

    def first_tab_has_left():
        if pool._desks[-1].is_busy:
            has_begun.set()
        return has_ended.is_set()

    with ThreadPoolExecutor() as threads:
        # Nothing calls `work`, so the first worker is busy for as long as this tab waits.
        threads.submit(pool.ask, "first", dict, first_tab_has_left)
        try:
            has_begun.wait()
            dead = pool.ask("second", os.getpid, never)
            with pytest.raises(WorkerDied):
                pool.ask("second", partial(os._exit, 1), never)
            own = pool.ask("second", os.getpid, never)
        finally:
            has_ended.set()
    assert len({os.getpid(), dead, own}) == 3

    # The first worker is free now, and would never answer.
    hangs_up = iter([False] * 25 + [True])
    with pytest.raises(Cancelled):
        pool.ask("second", partial(answer, "result", body(HEAVY)), hangs_up.__next__)
    assert pool.ask("second", os.getpid, never) == own
    os.kill(own, signal.SIGTERM)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no process groups")
@pytest.mark.parametrize("ending", ["Ctrl-C", "kill"])
def test_busy_workers_end_silently_with_the_server(ending):
    server = Server(stderr=subprocess.PIPE, start_new_session=True, env=os.environ | NO_BAR)

    def send(tab, state):
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        headers = {"Content-Type": "application/json", "Lab-Tab": tab}
        connection.request("POST", "/result", body(state), headers)
        return closing(connection)

    try:
        with send("first", HEAVY) as heavy:
            for _ in range(2):  # The first of these could overtake the heavy run.
                with send("second", ONE_TRIAL) as light:
                    assert "studies" in json.load(light.getresponse())
            with send("second", HEAVY):
                assert not any(select.select([heavy.sock], [], [], 0.5)), "it was not heavy"
                if ending == "Ctrl-C":
                    os.killpg(server.process.pid, signal.SIGINT)  # As a terminal does.
                else:
                    server.process.kill()
                # The workers share this pipe, so it closes only when all of them have ended.
                assert server.process.stderr.read() == ""
        assert server.process.wait() == (0 if ending == "Ctrl-C" else -signal.SIGKILL)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.process.pid, signal.SIGKILL)
        server.process.stderr.close()
