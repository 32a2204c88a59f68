"""What is computed: nodes, primitives, gradients and simplification. Pure data that knows no device."""

from clarinet.graph import dtypes
from clarinet.graph.autodiff import gradients, stop_gradient, with_gradient
from clarinet.graph.contraction import Window, conv, conv_filter_gradient, conv_input_gradient, matmul, patches
from clarinet.graph.custom import Source, custom
from clarinet.graph.elementwise import Fault, cast, hashed, require, where
from clarinet.graph.extraction import UnboundError, extract, outline
from clarinet.graph.indexing import argsort, cumsum, scatter, take
from clarinet.graph.node import Node, Shape, apply, branch, constant, iota, placed, placeholder, scope, walk
from clarinet.graph.program import Graph
from clarinet.graph.reduction import argmax, reduce, variance
from clarinet.graph.views import (
    broadcast,
    concatenate,
    dilate,
    flip,
    narrow,
    pad,
    reshape,
    strided_slice,
    transpose,
    window,
)
