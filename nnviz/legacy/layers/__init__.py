"""Fully connected layers that learn by backpropagation: what the MLP, LMS and logistic neurons share."""
