# Inference on NVIDIA GPUs, with one worker for each, which feeds it from up to eight processes. In .env:
#   COMPOSE_FILE=docker-compose.yml:docker-compose.gpu.yml
#   INFER_WORKERS=NUMBER_OF_GPUS
services:
  # This service builds the image that all of them run. It always builds, so that an image without CUDA is not reused.
  fetch:
    build:
      args: {EXTRAS: --extra gpu}
    pull_policy: build

  infer:
    environment:
      MASKWATCH_DEVICE: cuda
      MASKWATCH_GPU_LOCKS: /run/gpus
    volumes: ["gpus:/run/gpus"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

volumes:
  gpus:
