"""The vocabulary that models, the engine and the window share."""
