"""On the PYTHONPATH of Hermes under test: refuses every name look-up and address but loopback."""

import ipaddress
import socket


def is_loopback(host):
    if isinstance(host, bytes):
        host = host.decode("ascii", "replace")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def guard_lookup(name):
    original = getattr(socket, name)

    def guarded(host, *args, **kwargs):
        if host and not is_loopback(host):
            raise socket.gaierror(socket.EAI_NONAME, f"tests may not look up {host}")
        return original(host, *args, **kwargs)

    setattr(socket, name, guarded)


def guard_method(name):
    original = getattr(socket.socket, name)

    def guarded(self, *args):
        if self.family in (socket.AF_INET, socket.AF_INET6) and not is_loopback(args[-1][0]):
            raise ConnectionRefusedError(f"tests may not reach {args[-1][0]}")
        return original(self, *args)

    setattr(socket.socket, name, guarded)


for lookup in ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
    guard_lookup(lookup)
for method in ("connect", "connect_ex", "sendto"):
    guard_method(method)
