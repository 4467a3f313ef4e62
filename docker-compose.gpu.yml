# Inference on NVIDIA GPUs, one process each:
#   docker compose -f docker-compose.yml -f docker-compose.gpu.yml up -d --scale infer=NUMBER_OF_GPUS
services:
  infer:
    build:
      context: .
      args: {EXTRAS: --extra gpu}
    image: maskwatch-gpu
    pull_policy: build
    environment:
      MASKWATCH_DEVICE: cuda
      MASKWATCH_GPU_LOCKS: /home/maskwatch/gpus
    volumes: ["gpus:/home/maskwatch/gpus"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

volumes:
  gpus:
