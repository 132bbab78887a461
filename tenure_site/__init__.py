"""Settings, addresses, the Celery app, the command line and the demo."""
