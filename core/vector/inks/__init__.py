"""Traces flat art in its own few inks, with edges that neighbours share."""
