"""Finds how a scan or a photo repeats, and fuses its copies into one."""
