"""What recurrent networks share: sequences and series, the output layer, and their pictures."""
