"""Tenure's REST API from Python. docs/api/client.md has examples."""

from tenure.client.server import Client
from tenure.client.version import ModelVersion
from tenure.transport.connection import ApiError, Unreachable

__all__ = ["ApiError", "Client", "ModelVersion", "Unreachable"]
