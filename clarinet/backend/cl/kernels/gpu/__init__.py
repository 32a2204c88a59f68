"""Contractions for GPUs: a work-group a tile, operands staged in local memory."""
