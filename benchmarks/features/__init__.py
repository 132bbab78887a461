"""Every feature through page, API, client and command line, on a small and a large input."""
