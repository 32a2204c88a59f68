"""Contractions for CPUs: one work-item a tile, vectors in registers, operands staged in private memory."""
