"""The ScreenVAE, and the two translators between its map and colour."""
