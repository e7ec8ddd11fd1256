"""The addresses at which a phone on the same network may reach this computer."""

import re
from ipaddress import IPv4Address, IPv4Network

import ifaddr

# RFC 1918, in the order in which homes use them. Python's `is_private` also takes link-local and reserved addresses.
_PRIVATE = tuple(map(IPv4Network, ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")))

# Adapters go by their devices' names on Linux and macOS, and by their drivers' on Windows.
_INSIDE = re.compile(r"^(lo\b|lo\d|docker|br-[0-9a-f]{12}|veth|cni|podman|flannel|lx[cd]br|virbr|vboxnet|vmnet)")
_VIRTUAL = re.compile(r"^(u?tun|tap|wg|ppp|ipsec|zt|br)|virtual|vmware|vpn|wireguard|wintun|tunnel", re.IGNORECASE)
_WIRELESS = re.compile(r"^(wl|en0$)|wi-?fi|wireless|wlan|802\.11", re.IGNORECASE)


def is_private(address: IPv4Address) -> bool:
    return any(address in network for network in _PRIVATE)


def local_addresses() -> list[str]:
    """Return the private addresses, the likeliest first, without those that only containers and guests can reach."""
    adapters = [adapter for adapter in ifaddr.get_adapters() if not _INSIDE.search(adapter.name)]
    found = [(adapter.nice_name, IPv4Address(ip.ip)) for adapter in adapters for ip in adapter.ips if ip.is_IPv4]
    ranked = sorted((_rank(name, address), address) for name, address in found if is_private(address))
    return list(dict.fromkeys(str(address) for _, address in ranked))


def _rank(adapter: str, address: IPv4Address) -> tuple[bool, bool, int]:
    """A bridge or a virtual switch comes last but stays, since it may hold the computer's only address."""
    network = next(number for number, network in enumerate(_PRIVATE) if address in network)
    return bool(_VIRTUAL.search(adapter)), not _WIRELESS.search(adapter), network
