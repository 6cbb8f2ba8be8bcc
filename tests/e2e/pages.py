"""What the tests of the report's page share: runs to show, and `onward serve`."""

import http.client
import json
import socket
import subprocess
import sys
from urllib.parse import urlsplit

from lab import MEMBER, PATIENCE_S

REPORT_CURVE = """printf '{"step": %d, "loss": 1}\\n' 1 2 >> "$ONWARD_METRICS\""""
IS_SCROLLED_TO_END = "(log) => log.scrollTop > 0 && log.scrollHeight - log.scrollTop - log.clientHeight < 2"


def reporting(lab, script, **keys):
    """A spec whose trials run some lines of Python."""
    lab.write("trial.py", "import onward, sys\np = onward.params()\n" + script)
    lab.spec(command=[sys.executable, "-S", "trial.py"], **keys)


def population(lab, **keys):
    """A spec for PBT, in which the two worse members soon take over the checkpoints of the better."""
    pbt = {"interval": 4, "sync": True, "mutate": {"lr": {"log_uniform": [0.005, 0.1]}}}
    objective = {"metric": "q", "goal": "max"}
    usual = {"matrix": {"lr": [0.005, 0.01, 0.05, 0.1]}, "steps": 12, "objective": objective, "pbt": pbt}
    lab.spec(command=MEMBER, **usual | keys)


class Server:
    def __init__(self, lab, *arguments):
        self.process = lab.start(command=("serve", *arguments), stdout=subprocess.PIPE)
        self.url = self.process.stdout.readline().decode().strip()
        assert self.url, lab.read("background.log")
        self.port, self.home = urlsplit(self.url).port, urlsplit(self.url).path

    def ask(self, path, method="GET", **options):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        connection.request(method, path, **options)
        response = connection.getresponse()
        return response.status, response.read().decode()

    def json(self, route):
        status, body = self.ask(self.home + route)
        assert status == 200, body
        return json.loads(body)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE_S)
