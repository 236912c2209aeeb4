"""The motif filter, and the scenes that train and test it."""
