"""Saved models, read without their frameworks and without running their code."""

from qgrader.models.loading import SavedModel, find_models, load_model
from qgrader.models.network import Network, Shape

__all__ = ["Network", "SavedModel", "Shape", "find_models", "load_model"]
