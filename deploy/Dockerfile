# From the root of a checkout: docker build -f deploy/Dockerfile -t alertbed .
ARG PYTHON_IMAGE=python:3.11-slim-bookworm

FROM ${PYTHON_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
# The dependencies come first, so that a change to the code does not install them again.
COPY requirements.lock ./
RUN python -m venv /opt/alertbed && /opt/alertbed/bin/pip install -r requirements.lock
COPY . ./
RUN /opt/alertbed/bin/pip install --no-deps . && /opt/alertbed/bin/pip check

FROM ${PYTHON_IMAGE}
RUN useradd --uid 65532 --user-group --no-create-home --home-dir /tmp alertbed
COPY --from=build /opt/alertbed /opt/alertbed
# Nothing is written outside /tmp, so the root file system can be read-only.
ENV PATH=/opt/alertbed/bin:/usr/local/bin:/usr/bin:/bin HOME=/tmp PYTHONUNBUFFERED=1 ALERTBED_DATA=/tmp/alertbed
# alertbed.toml is read from here.
WORKDIR /etc/alertbed
# A number, as Kubernetes cannot tell from a name that it is not root.
USER 65532:65532
EXPOSE 9595 9596 9597
ENTRYPOINT ["alertbed"]
CMD ["--help"]
