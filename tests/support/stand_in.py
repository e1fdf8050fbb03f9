"""An HTTP server on loopback that stands in for another service while a test runs."""

import http.server
import threading
import unittest


def start_stand_in(case: unittest.TestCase, handler: type[http.server.BaseHTTPRequestHandler],
                   **attributes: object) -> str:
    """Returns its URL. The handler finds the attributes on its server."""
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    vars(server).update(attributes)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    case.addCleanup(server.server_close)
    case.addCleanup(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}"
