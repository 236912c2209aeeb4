# One image for CPU and GPU hosts: the wheels bring their own CUDA libraries, and `--gpus all` brings the driver.
# Limner is Apache-2.0, but the image also holds pillow-heif's wheels (GPLv2) and CairoSVG (LGPL).
FROM python:3.11-slim

COPY packages.txt /tmp/packages.txt
RUN apt-get update \
    && xargs -a /tmp/packages.txt apt-get install -y --no-install-recommends \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 limner

COPY requirements.txt /tmp/requirements.txt
RUN pip install --no-cache-dir -r /tmp/requirements.txt

USER 1000
COPY --chown=1000 . /home/limner/app
WORKDIR /home/limner/app
RUN python -m core.warm_up

ENV GRADIO_SERVER_NAME=0.0.0.0
EXPOSE 7860
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:7860')"]
CMD ["python", "app.py"]
