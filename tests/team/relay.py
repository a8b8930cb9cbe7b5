"""A relay on loopback in front of PostgreSQL, which counts round trips and can cut or freeze the line."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class Relay(socketserver.ThreadingTCPServer):
    """A turn is one stretch of bytes in one direction, so two turns are a round trip."""

    daemon_threads = True
    cut_after = None  # the turns after which a connection is closed
    freeze_on = None  # bytes from the client, from which on nothing more is passed

    def __init__(self, url, port):
        super().__init__(("127.0.0.1", 0), _Line)
        self.port, self.frozen = port, threading.Event()
        self.url = url.replace(f":{port}/", f":{self.server_address[1]}/")
        self.turns = []  # of the latest connection: whether the client spoke, and what
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def round_trips_after_connecting(self):
        ready = next(n for n, (_, data) in enumerate(self.turns) if data.endswith(b"Z\0\0\0\x05I"))
        return sum(not by_client for by_client, _ in self.turns[ready + 1 :])


class _Line(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client, frozen = self.server, self.request, False
        turns = relay.turns = []
        with socket.create_connection(("127.0.0.1", relay.port)) as server, suppress(OSError):
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (source := select.select([client, server], [], [])[0][0]).recv(65536):
                if not turns or turns[-1][0] != (source is client):
                    turns.append((source is client, bytearray()))
                turns[-1][1].extend(data)
                if relay.cut_after is not None and len(turns) > relay.cut_after:
                    return
                if frozen := frozen or bool(relay.freeze_on and relay.freeze_on in data):
                    relay.frozen.set()
                else:
                    (server if source is client else client).sendall(data)
