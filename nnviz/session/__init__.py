"""The window's state, without Qt: the cursor, the player, frames and undo."""
