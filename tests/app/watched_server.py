"""Streamlit's command, with every socket address logged, and those off this machine refused.

python watched_server.py LOG run app.py ...
"""

import sys
from pathlib import Path

LOG = Path(sys.argv.pop(1))


def watch(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    else:
        return
    if host is not None:
        local = host in ("127.0.0.1", "::1", "localhost")
        with LOG.open("a") as log:
            print("local" if local else "OUTSIDE", event, host, file=log)
        if not local:
            raise PermissionError(f"{host} is not this machine")


sys.addaudithook(watch)

from streamlit.web.cli import main  # noqa: E402

main()
