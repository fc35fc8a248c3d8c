"""Layers of threshold units: what the M-P neuron and the perceptron share."""
