import pkgutil

import pytest

from recognizer_app.services import addresses
from recognizer_app.services.host import Service


@pytest.mark.parametrize("name", ["EXPORTER", "LIVE", "WORKSHOP", "DEPTH"])
def test_an_address_leads_to_the_service_of_its_type(name):
    service = pkgutil.resolve_name(getattr(addresses, name).path)
    assert issubclass(service, Service)
    assert addresses.__annotations__[name] == f"Address[{service.__name__}]"
