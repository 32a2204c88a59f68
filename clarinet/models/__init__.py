"""Layers that can be trained, saved and loaded as a whole."""

from clarinet.models.cloning import clone_model
from clarinet.models.model import Functional, Model, model_from_json
from clarinet.models.sequential import Sequential
from clarinet.saving import load_model, save_model
from clarinet.serialization import register

register("keras", Model)
register("keras", Sequential)
register("keras.models", Model)
register("keras.models", Sequential)
register("keras.src.models.functional", Functional)
