from tests.support.browser import browser, errors, hosts, page

__all__ = ["browser", "errors", "hosts", "page"]
