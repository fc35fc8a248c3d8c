"""The one object that the window's features talk to, and its parts."""
