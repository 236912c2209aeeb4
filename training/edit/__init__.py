"""The model that tells `edit` which colours a prompt calls for."""
