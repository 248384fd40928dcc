# shellcheck shell=bash
# The manual's examples call the service with curl, and put the gateway behind nginx.
if ! command -v nginx >/dev/null || ! command -v curl >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq nginx-light curl
fi
