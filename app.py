"""What a Hugging Face Space runs."""

from apps.web.studio import launch

if __name__ == "__main__":
    launch()
