"""Keeps every process of the tests on loopback, since real pages name real hosts.

Python imports this module at start-up, because its folder is on PYTHONPATH. It works below Scrapy, so the tests run the
same components as users do. To a crawl, it looks like a machine with no network.
"""

import errno
import ipaddress
import socket
import sys

import uvloop


def _address(host):
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0].decode() if isinstance(arguments[0], bytes) else arguments[0]
        if host and host != "localhost" and not _address(host):
            raise socket.gaierror(socket.EAI_NONAME, "not on loopback")
    elif event == "socket.connect" and isinstance(target := arguments[1], tuple):
        address = _address(target[0])
        if target[0] != "localhost" and not (address and address.is_loopback):
            raise OSError(errno.ENETUNREACH, "not on loopback")


async def _getaddrinfo(loop, host, port, *, family=0, type=0, proto=0, flags=0):
    return await loop.run_in_executor(None, socket.getaddrinfo, host, port, family, type, proto, flags)


sys.addaudithook(_refuse_other_hosts)
# uvloop looks names up in C, where the hook cannot see it.
uvloop.Loop.getaddrinfo = _getaddrinfo
