import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from clarinet.datasets import download


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """A loopback server of `folder`, which stands in for the data sets' origin in every test, and an empty cache."""
    served = SimpleNamespace(folder=tmp_path / "served", cache=tmp_path / "cache", requests=[])
    served.folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            served.requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served.folder)) as http:
        served.url = f"http://127.0.0.1:{http.server_port}/"
        monkeypatch.setattr(download, "ORIGIN", served.url)
        monkeypatch.setenv("CLARINET_CACHE", str(served.cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=http.serve_forever, args=[0.01])
        thread.start()
        yield served
        http.shutdown()
        thread.join()
