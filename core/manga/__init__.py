"""Manga: screentone to colour and back, after ScreenStyle."""
