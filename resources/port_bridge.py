"""Runs inside the sandbox: port_bridge.py FOLDER COMMAND...

The sandbox has a loopback of its own. For each socket named after a port in FOLDER, this listens on that port and
passes connections out through the socket. Then it becomes COMMAND.
"""

import contextlib
import os
import socket
import sys
import threading
from pathlib import Path


def pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def serve(listener: socket.socket, way_out: Path) -> None:
    while True:
        inside, _ = listener.accept()
        inside.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        outside = socket.socket(socket.AF_UNIX)
        outside.connect(str(way_out))
        for pair in ((inside, outside), (outside, inside)):
            threading.Thread(target=pump, args=pair, daemon=True).start()


listeners = {path: socket.create_server(("127.0.0.1", int(path.name))) for path in Path(sys.argv[1]).iterdir()}
if os.fork():
    os.execvp(sys.argv[2], sys.argv[2:])
for path, listener in listeners.items():
    threading.Thread(target=serve, args=(listener, path)).start()
