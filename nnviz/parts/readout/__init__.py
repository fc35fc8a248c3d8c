"""Networks whose output layer learns from all the rows at once, over hidden units that were made in another way."""
