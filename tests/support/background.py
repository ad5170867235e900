"""A test's own socket server, running in a thread for the length of a block."""

import threading


class InBackground:
    """Put it before the `socketserver` class among the bases."""

    daemon_threads = True

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
