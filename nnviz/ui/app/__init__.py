"""Starting the program, and putting the window together."""
