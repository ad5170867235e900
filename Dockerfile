# One image for the server, the workers and the simulator. See docs/docker.md.
FROM python:3.11-slim-bookworm AS build
ENV PATH=/opt/downwind/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/downwind
WORKDIR /source

# The default build of torch would bring gigabytes of CUDA.
COPY requirements.lock ./
RUN pip install --no-deps -c requirements.lock --index-url https://download.pytorch.org/whl/cpu torch

# This also builds the page, with a Node that pip fetches for the purpose.
COPY . ./
RUN pip install -c requirements.lock .

FROM python:3.11-slim-bookworm
# The wheel of rasterio links to the system's expat.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libexpat1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home downwind \
    && install -d -o downwind -g downwind -m 700 /data
COPY --from=build /opt/downwind /opt/downwind
ENV PATH=/opt/downwind/bin:$PATH DOWNWIND_DATA_DIR=/data DOWNWIND_HOST=0.0.0.0
USER downwind
WORKDIR /data
VOLUME /data
EXPOSE 8000 1883 9212
CMD ["downwind", "serve"]
