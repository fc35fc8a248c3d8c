"""The matrix form of a step, for networks that are built from fully connected layers."""
