"""Hermes."""

from vlk.hosts.host import Host


class Hermes(Host):
    name, title = "hermes", "Hermes"
    sends_chat = True


HOST = Hermes()
