ARG BASE=python:3.12.11-slim-bookworm

FROM ${BASE} AS build
# "--extra gpu" adds CUDA and cuDNN.
ARG EXTRAS=""
ENV VIRTUAL_ENV=/opt/maskwatch UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv==0.14.0 && python3 -m venv --without-pip /opt/maskwatch
WORKDIR /source
COPY pyproject.toml requirements.lock ./
RUN /opt/uv/bin/uv pip install --constraint requirements.lock --requirement pyproject.toml ${EXTRAS}
# A value here replaces the locked yt-dlp and streamlink with the newest. A new value bypasses the cached layer.
ARG RESOLVERS_DATE=""
RUN if [ -n "${RESOLVERS_DATE}" ]; then \
      /opt/uv/bin/uv pip install --upgrade-package yt-dlp --upgrade-package streamlink --requirement pyproject.toml; \
    fi
COPY . .
RUN /opt/uv/bin/uv pip install --no-deps .

FROM ${BASE}
# Volumes take the owner of these folders. They are empty, since containers that copy into one volume at once can fail.
RUN useradd --no-create-home --uid 10001 maskwatch && install -d -m 755 -o maskwatch /home/maskwatch /run/gpus
COPY --from=build /opt/maskwatch /opt/maskwatch
ENV PATH=/opt/maskwatch/bin:$PATH PYTHONUNBUFFERED=1 ORT_DISABLE_TELEMETRY=1 MALLOC_ARENA_MAX=2
USER 10001
WORKDIR /home/maskwatch
CMD ["maskwatch", "--help"]
