"""One layer of units that is shown one row at a time: what competitive and Hebbian networks share."""
