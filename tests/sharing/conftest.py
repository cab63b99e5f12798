import re
import subprocess
from contextlib import ExitStack

import httpx
import pytest
from click.testing import CliRunner
from support import QUOTH

from quoth.interfaces.cli import quoth
from quoth.service import Service


@pytest.fixture
def owner(notes):
    return Service()


@pytest.fixture
def shared(notes):
    return Service(access="shared")


@pytest.fixture
def cli():
    """Runs a command in this process. Quoth's own errors are raised, and not printed."""
    return lambda *words, stdin=None: CliRunner().invoke(quoth, list(map(str, words)), stdin, catch_exceptions=False)


@pytest.fixture
def serve(notes):
    """Starts `quoth serve --http` on a free port, and gives a client for it."""
    with ExitStack() as stack:

        def start(*flags):
            command = [*QUOTH, "serve", "--http", "--port", "0", *flags]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            port = re.search(r"Serving on http://\S+:(\d+);", process.stderr.readline())[1]
            client = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60))
            client.process = process
            return client

        yield start
