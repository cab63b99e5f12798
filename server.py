"""Entry for `mcp dev`, `mcp run` and `python server.py`."""

from quoth.interfaces.host import Host
from quoth.interfaces.server import QuothServer

mcp = QuothServer(Host())

if __name__ == "__main__":
    mcp.run()
