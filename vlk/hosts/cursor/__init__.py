"""Cursor, as its documentation describes it."""

from vlk.hosts.host import Host


class Cursor(Host):
    name, title = "cursor", "Cursor"
    counts_transcript = False


HOST = Cursor()
